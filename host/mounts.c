#include "host/mounts.h"

#include <libmount/libmount.h>
#include <stdio.h>
#include <string.h>

#include "core/encoding.h"
#include "host/sysfs.h"

#define MOST_STACKED 256 /* mounts on the way to one path; real hosts have a handful */

static int skip_bad_line(struct libmnt_table *table, const char *file, int line)
{
    (void)table, (void)file, (void)line;
    return 1;
}

/* libmount takes the format from the first line, which in a pasted copy may be a prompt. */
static void drop_preamble(struct text *content)
{
    const char *mount = strstr(text_string(content), " - ");
    const char *end = mount ? memrchr(content->data, '\n', (size_t)(mount - content->data)) : NULL;
    if (end)
        text_drop(content, (size_t)(end + 1 - content->data));
}

static struct libmnt_table *parse(const char *root, const char *name)
{
    AUTO_TEXT struct text content = {0};
    if (sysfs_read(root, "/proc", name, &content) < 0)
        return NULL;
    /* A copy may have been pasted. A mount point may be any bytes, so those are no fault. */
    struct error ignored;
    if (!sysfs_is_live(root))
        encoding_normalise(&content, &ignored);
    if (text_ends(name, "mountinfo"))
        drop_preamble(&content);
    FILE *stream = content.length ? fmemopen(content.data, content.length, "r") : NULL;
    if (!stream)
        return NULL;
    struct libmnt_table *table = mnt_new_table();
    if (table) {
        mnt_table_set_parser_errcb(table, skip_bad_line);
        mnt_table_parse_stream(table, stream, name);
    }
    fclose(stream);
    if (table && !mnt_table_is_empty(table))
        return table;
    mnt_unref_table(table);
    return NULL;
}

/* NULL when the root has no table of mounts. */
static struct libmnt_table *load(const char *root)
{
    static const char *const names[] = {"self/mountinfo", "1/mountinfo", "mounts", "self/mounts"};
    struct libmnt_table *table = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !table; i++)
        table = parse(root, names[i]);
    return table;
}

static size_t point_length(struct libmnt_fs *fs)
{
    return strlen(mnt_fs_get_target(fs));
}

static bool covers(struct libmnt_fs *fs, const char *path)
{
    const char *point = mnt_fs_get_target(fs);
    if (!point || point[0] != '/' || !text_starts(path, point))
        return false;
    size_t length = strlen(point);
    return length == 1 || path[length] == '\0' || path[length] == '/';
}

/* Of the mounts on the way to the path, the one that a walk from `parent` would enter first. */
static struct libmnt_fs *next_below(struct libmnt_fs **mounts, size_t count,
                                    struct libmnt_fs *parent)
{
    struct libmnt_fs *best = NULL;
    for (size_t i = 0; i < count; i++) {
        struct libmnt_fs *fs = mounts[i];
        if (fs != parent && mnt_fs_get_parent_id(fs) == mnt_fs_get_id(parent) &&
            (!best || point_length(fs) <= point_length(best)))
            best = fs;
    }
    return best;
}

static bool has_parent(struct libmnt_fs **mounts, size_t count, struct libmnt_fs *fs)
{
    for (size_t i = 0; i < count; i++)
        if (mounts[i] != fs && mnt_fs_get_id(mounts[i]) == mnt_fs_get_parent_id(fs))
            return true;
    return false;
}

/*
 * Walks down the tree of mounts, since the table's order says nothing once one has been moved.
 * /proc/mounts has no tree: there the longest mount point wins, and the last of equals.
 */
static struct libmnt_fs *visible(struct libmnt_fs **mounts, size_t count)
{
    struct libmnt_fs *best = NULL;
    for (size_t i = 0; i < count; i++) {
        bool top = mnt_fs_get_id(mounts[i]) <= 0 || !has_parent(mounts, count, mounts[i]);
        if (top && (!best || point_length(mounts[i]) >= point_length(best)))
            best = mounts[i];
    }
    for (size_t depth = 0; best && mnt_fs_get_id(best) > 0 && depth < count; depth++) {
        struct libmnt_fs *below = next_below(mounts, count, best);
        if (!below)
            break;
        best = below;
    }
    return best;
}

bool mounts_find(const char *root, const char *path, struct mount_entry *entry)
{
    struct libmnt_table *table = load(root);
    struct libmnt_iter *iter = table ? mnt_new_iter(MNT_ITER_FORWARD) : NULL;
    struct libmnt_fs *mounts[MOST_STACKED], *fs;
    size_t count = 0;
    while (iter && count < MOST_STACKED && mnt_table_next_fs(table, iter, &fs) == 0)
        if (covers(fs, path))
            mounts[count++] = fs;
    mnt_free_iter(iter);
    fs = visible(mounts, count);
    if (fs)
        *entry = (struct mount_entry){
            .point = arena_text(mnt_fs_get_target(fs)),
            .filesystem = arena_text(mnt_fs_get_fstype(fs)),
            .source = arena_text(mnt_fs_get_source(fs)),
            .options = arena_text(mnt_fs_get_options(fs)),
            .number = mnt_fs_get_devno(fs),
        };
    mnt_unref_table(table);
    return fs != NULL;
}

struct texts mounts_of_devices(const char *root)
{
    struct texts points = {0};
    struct libmnt_table *table = load(root);
    struct libmnt_iter *iter = table ? mnt_new_iter(MNT_ITER_FORWARD) : NULL;
    for (struct libmnt_fs *fs; iter && mnt_table_next_fs(table, iter, &fs) == 0;) {
        const char *source = mnt_fs_get_source(fs), *point = mnt_fs_get_target(fs);
        if (source && point && text_starts(source, "/dev/"))
            PUSH(points, arena_text(point));
    }
    mnt_free_iter(iter);
    mnt_unref_table(table);
    return points;
}

bool mounts_lacks_one(const char *path, const char *point)
{
    struct libmnt_table *table = mnt_new_table();
    bool read = table && mnt_table_parse_fstab(table, NULL) == 0, lacks = false;
    struct libmnt_iter *iter = read ? mnt_new_iter(MNT_ITER_FORWARD) : NULL;
    for (struct libmnt_fs *fs; iter && mnt_table_next_fs(table, iter, &fs) == 0;)
        lacks |= covers(fs, path) && point_length(fs) > strlen(point);
    mnt_free_iter(iter);
    mnt_unref_table(table);
    return lacks;
}
