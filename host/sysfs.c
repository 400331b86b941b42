#include "host/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LINKS 40               /* the kernel's own limit */
#define MOST_FILE_BYTES (16U << 20) /* room for the cpuinfo or mountinfo of the largest hosts */
#define MOST_LINE_BYTES 4096        /* a page, which is all that an attribute can hold */

bool sysfs_is_live(const char *root)
{
    return !root || !root[strspn(root, "/")];
}

/* Where a resolved path is for system calls. */
static char *outside(const char *root, const char *path)
{
    return xasprintf("%s%s", sysfs_is_live(root) ? "" : root, path);
}

static char *read_link(const char *root, const char *path)
{
    AUTO_FREE char *real = outside(root, path);
    char target[PATH_MAX];
    ssize_t length = readlink(real, target, sizeof target);
    return length < 0 ? NULL : xstrndup(target, (size_t)length);
}

static void cut(struct text *text, size_t length)
{
    text->length = length;
    if (text->data)
        text->data[length] = '\0';
}

/* Follows links as the kernel would after a chroot: "/" and ".." both stop at the root. */
static char *walk(const char *root, const char *path, bool must_exist)
{
    AUTO_TEXT struct text done = {0};
    AUTO_FREE char *pending = xstrdup(path);
    const char *rest = pending;
    for (int links = 0; *(rest += strspn(rest, "/"));) {
        const char *part = rest;
        size_t length = strcspn(part, "/"), before = done.length;
        rest += length;
        if (length <= 2 && strspn(part, ".") == length) {
            if (length == 2 && before)
                cut(&done, (size_t)(strrchr(done.data, '/') - done.data));
            continue;
        }
        text_add(&done, "/");
        text_add_bytes(&done, part, length);
        AUTO_FREE char *target = read_link(root, done.data);
        if (!target) {
            if (errno != EINVAL && (must_exist || errno == ENAMETOOLONG))
                return NULL;
            continue;
        }
        if (++links > MOST_LINKS) {
            errno = ELOOP;
            return NULL;
        }
        cut(&done, target[0] == '/' ? 0 : before);
        char *next = xasprintf("%s/%s", target, rest);
        free(pending);
        rest = pending = next;
    }
    return done.length ? text_take(&done) : xstrdup("/");
}

char *sysfs_resolve(const char *root, const char *dir, const char *name)
{
    if (!dir) {
        errno = ENOENT;
        return NULL;
    }
    AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
    return walk(root, path, true);
}

const char *sysfs_normalise(const char *root, const char *path)
{
    return sysfs_keep(walk(root, path, false));
}

/* A path that system calls can take. On the live machine the kernel follows the links. */
static char *locate(const char *root, const char *dir, const char *name)
{
    if (dir && sysfs_is_live(root))
        return xasprintf("%s/%s", dir, name);
    AUTO_FREE char *path = sysfs_resolve(root, dir, name);
    return path ? outside(root, path) : NULL;
}

bool sysfs_exists(const char *root, const char *dir, const char *name)
{
    AUTO_FREE char *path = locate(root, dir, name);
    return path && access(path, F_OK) == 0;
}

char *sysfs_link_name(const char *root, const char *dir, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", dir ? dir : "", name);
    AUTO_FREE char *last = xstrdup(sysfs_basename(path));
    AUTO_FREE char *parent = dir && sysfs_up(path) ? walk(root, path, true) : NULL;
    if (!parent)
        return NULL;
    AUTO_FREE char *link = xasprintf("%s/%s", parent, last);
    AUTO_FREE char *target = read_link(root, link);
    return target ? xstrdup(sysfs_basename(target)) : NULL;
}

int sysfs_read(const char *root, const char *dir, const char *name, struct text *out)
{
    AUTO_FREE char *path = locate(root, dir, name);
    if (!path)
        return errno == EACCES ? -EACCES : -ENOENT;
    /* A copy may hold pipes and device nodes, and merely opening those has effects. */
    struct stat status;
    if (stat(path, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -EINVAL;
    if (status.st_size > MOST_FILE_BYTES)
        return -EFBIG;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return -errno;
    char block[4096];
    for (size_t total = 0; total <= MOST_FILE_BYTES;) {
        ssize_t got = read(fd, block, sizeof block);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return -errno;
        if (got > 0) {
            text_add_bytes(out, block, (size_t)got);
            total += (size_t)got;
        }
    }
    return -EFBIG;
}

static char *clean_line(const char *start)
{
    size_t length = strcspn(start, "\r\n");
    AUTO_FREE char *line = xstrndup(start, length < MOST_LINE_BYTES ? length : MOST_LINE_BYTES);
    text_make_printable(line);
    const char *trimmed = text_trim(line);
    return *trimmed ? xstrdup(trimmed) : NULL;
}

char *sysfs_text(const char *root, const char *dir, const char *name)
{
    AUTO_TEXT struct text content = {0};
    if (sysfs_read(root, dir, name, &content) < 0)
        return NULL;
    return clean_line(text_string(&content));
}

bool sysfs_is(const char *root, const char *dir, const char *name, const char *value)
{
    AUTO_FREE char *text = sysfs_text(root, dir, name);
    return text_equal(text, value);
}

int64_t sysfs_int(const char *root, const char *dir, const char *name, int64_t fallback)
{
    AUTO_FREE char *text = sysfs_text(root, dir, name);
    if (!text)
        return fallback;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, text_starts(text, "0x") ? 16 : 10);
    return end == text || errno ? fallback : value;
}

static int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void sysfs_list(const char *root, const char *dir, const char *name, const char *prefix,
                struct strlist *out)
{
    AUTO_FREE char *path = locate(root, dir, name);
    DIR *folder = path ? opendir(path) : NULL;
    if (!folder)
        return;
    size_t first = out->count;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && text_starts(entry->d_name, prefix))
            strlist_add(out, entry->d_name);
    closedir(folder);
    if (out->count > first)
        qsort(out->items + first, out->count - first, sizeof *out->items, compare_naturally);
}

char *sysfs_field(const char *lines, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = lines; line && *line; line = strchr(line, '\n')) {
        line += strspn(line, "\n");
        if (strncmp(line, key, length) != 0)
            continue;
        size_t gap = strspn(line + length, " \t:=");
        if (gap)
            return clean_line(line + length + gap);
    }
    return NULL;
}

const char *sysfs_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool sysfs_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return false;
    *slash = '\0';
    return true;
}

bool sysfs_is_pci_address(const char *name)
{
    static const char separators[] = "::.";
    for (size_t i = 0; i < sizeof separators; i++) {
        size_t digits = strspn(name, "0123456789abcdef");
        if (!digits || name[digits] != separators[i])
            return false;
        name += digits + 1;
    }
    return true;
}

int sysfs_numa_node(const char *root, const char *dir)
{
    AUTO_FREE char *path = sysfs_resolve(root, dir, "");
    if (!path)
        return -1;
    do {
        int64_t node = sysfs_int(root, path, "numa_node", -1);
        if (node >= 0 && node <= INT_MAX)
            return (int)node;
    } while (sysfs_up(path));
    return -1;
}

const char *sysfs_keep(char *text)
{
    const char *kept = arena_text(text);
    free(text);
    return kept;
}

struct texts sysfs_keep_all(const struct strlist *list)
{
    struct texts kept = {0};
    EACH(text, *list)
        PUSH(kept, arena_text(text));
    return kept;
}

const char *sysfs_keyed(const char *root, const char *dir, const char *name, const char *key)
{
    AUTO_TEXT struct text lines = {0};
    sysfs_read(root, dir, name, &lines);
    return sysfs_keep(sysfs_field(lines.data, key));
}

struct texts sysfs_names(const char *root, const char *dir, const char *prefix)
{
    AUTO_STRLIST struct strlist names = {0};
    sysfs_list(root, dir, "", prefix, &names);
    return sysfs_keep_all(&names);
}

const char *sysfs_first(const char *root, const char *dir, const char *prefix)
{
    struct texts names = sysfs_names(root, dir, prefix);
    return names.count ? arena_printf("%s/%s", dir, names.items[0]) : NULL;
}
