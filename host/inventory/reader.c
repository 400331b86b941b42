#include "host/inventory/reader.h"

#include <stdlib.h>
#include <string.h>

#define MOST_GIGABITS 10000 /* far past any link: what is above it is not a rate */

const char *text_before(const char *text, const char *stops)
{
    return text ? arena_printf("%.*s", (int)strcspn(text, stops), text) : NULL;
}

void add_known(uint64_t *count, bool *known, int64_t amount)
{
    if (amount < 0 || *count + (uint64_t)amount > INT64_MAX)
        return;
    *count += (uint64_t)amount;
    *known = true;
}

void note_needs_root(const struct reader *reader, const char *what)
{
    if (!texts_have(&reader->host->unchecked, what))
        PUSH(reader->host->unchecked, what);
}

void note_unavailable(const struct reader *reader, const char *what, const char *why)
{
    const char *note = arena_printf("%s (%s)", what, why);
    if (texts_have(&reader->host->unchecked, note))
        return;
    PUSH(reader->host->unchecked, note);
    PUSH(reader->host->unavailable, note);
}

void note_not_copied(const struct reader *reader, const char *what)
{
    if (!sysfs_is_live(reader->root))
        note_unavailable(reader, what, "not in the copy");
}

double link_gigabits(const char *root, const char *dir, const char *name)
{
    AUTO_FREE char *text = sysfs_text(root, dir, name);
    double gigabits = text ? strtod(text, NULL) : 0;
    return gigabits > 0 && gigabits < MOST_GIGABITS ? gigabits : 0;
}

struct inventory_host *inventory_read(const char *root, const struct texts *paths)
{
    struct reader reader = {.root = root, .host = ARENA_NEW(struct inventory_host)};
    reader.host->sysroot = sysfs_is_live(root) ? NULL : arena_text(root);
    reader.host->has.drives = reader.host->has.nics = true;
    read_pcie_slots(&reader);
    read_machine(&reader);
    read_drives(&reader, paths);
    read_nics(&reader);
    map_free(&reader.slots);
    map_free(&reader.links);
    return reader.host;
}
