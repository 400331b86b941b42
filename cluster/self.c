#include "cluster/self.h"

#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "core/file.h"

char *self_binary_path(void)
{
    AUTO_TEXT struct text maps = {0};
    AUTO_STRLIST struct strlist lines = {0};
    struct error err;
    if (file_read("/proc/self/maps", 64U << 20, &maps, &err) < 0)
        return NULL;
    strlist_split(&lines, maps.data, "\n");
    uintptr_t inside = (uintptr_t)self_binary_path;
    for (size_t i = 0; i < lines.count; i++) {
        char *rest = NULL;
        uintmax_t start = strtoumax(lines.items[i], &rest, 16);
        uintmax_t end = *rest ? strtoumax(rest + 1, NULL, 16) : 0;
        const char *path = strchr(rest, '/');
        if (start <= inside && inside < end && path)
            return xstrdup(path);
    }
    return NULL;
}

static int add_library(struct dl_phdr_info *info, size_t size, void *paths)
{
    (void)size;
    /* The program itself has no name here, and the vDSO has no file. */
    if (strchr(info->dlpi_name, '/'))
        strlist_add(paths, info->dlpi_name);
    return 0;
}

void self_library_paths(struct strlist *paths)
{
    dl_iterate_phdr(add_library, paths);
}
