#include "suite/baseline/settings.h"

#include <string.h>

#include "core/file.h"
#include "core/limits.h"
#include "core/map.h"

static const char *unquoted(char *value)
{
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static void read_settings(const char *path, struct map *settings)
{
    AUTO_TEXT struct text file = {0};
    AUTO_STRLIST struct strlist lines = {0};
    struct error ignored;
    int rc = file_read_text(path, LIMIT_LIST_FILE_BYTES, &file, &ignored);
    if (rc == 0 || rc == -EILSEQ) /* systemd too reads past a comment in another encoding */
        strlist_split(&lines, text_string(&file), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *equals = strchr(lines.items[i], '=');
        if (!equals)
            continue;
        *equals = '\0';
        const char *value = unquoted(text_trim(equals + 1));
        map_put(settings, text_trim(lines.items[i]), NULL, *value ? arena_text(value) : NULL);
    }
}

void settings_find_store(const char *const *files, struct baseline_options *options)
{
    if (options->state_dir)
        return;
    AUTO_MAP struct map settings = {0};
    for (; *files; files++)
        read_settings(*files, &settings);
    if (!options->metrics_file)
        options->metrics_file = map_get(&settings, "HWCEIL_METRICS_FILE", NULL);
    options->state_dir = map_get(&settings, "HWCEIL_STATE_DIR", NULL);
    if (!options->state_dir)
        options->state_dir = BASELINE_STATE_DIR;
}
