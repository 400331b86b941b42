#include "host/inventory/scan.h"

#include <stdlib.h>

#include "host/inventory.h"

void scan_text(const struct scan *scan, json_t *into, const char *key, const char *dir,
               const char *name)
{
    AUTO_FREE char *text = sysfs_text(scan->root, dir, name);
    doc_set_str(into, key, text);
}

void scan_count(const struct scan *scan, json_t *into, const char *key, const char *dir,
                const char *name)
{
    scan_set_known(into, key, sysfs_int(scan->root, dir, name, -1));
}

void scan_add_counter(json_t *part, const char *key, int64_t amount)
{
    if (amount < 0)
        return;
    json_t *counters = doc_object(part, "counters");
    int64_t sum;
    if (!__builtin_add_overflow(doc_int(counters, key, 0), amount, &sum))
        doc_set_int(counters, key, sum);
}

void scan_set_filled(json_t *into, const char *key, json_t *object)
{
    if (json_object_size(object))
        doc_set(into, key, object);
    else
        json_decref(object);
}

void scan_set_list(json_t *into, const char *key, const struct strlist *list)
{
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(doc_array(into, key), doc_string(list->items[i]));
}

void scan_set_known(json_t *into, const char *key, int64_t value)
{
    if (value >= 0)
        doc_set_int(into, key, value);
}

void scan_needs_root(const struct scan *scan, const char *what)
{
    json_t *unchecked = doc_array(scan->record, "unchecked");
    DOC_EACH(item, unchecked)
        if (text_equal(json_string_value(item), what))
            return;
    json_array_append_new(unchecked, doc_string(what));
}

json_t *scan_set_link_state(json_t *into, struct link_state state)
{
    if (state.width > 0)
        doc_set_int(into, "width", state.width);
    if (state.lane_gigabits > 0)
        doc_set_real(into, "lane_gigabits", state.lane_gigabits);
    return into;
}

double scan_gigabits(const char *root, const char *dir, const char *name)
{
    AUTO_FREE char *text = sysfs_text(root, dir, name);
    double gigabits = text ? strtod(text, NULL) : 0;
    return gigabits > 0 && gigabits < 10000 ? gigabits : 0;
}

json_t *inventory_read(const char *root, const json_t *paths)
{
    struct scan scan = {
        .root = root,
        .record = json_object(),
        .slots = scan_pcie_slots(root),
        .links = json_object(),
    };
    if (!sysfs_is_live(root))
        doc_set_str(scan.record, "sysroot", root);
    scan_machine(&scan);
    scan_drives(&scan, paths);
    scan_nics(&scan);
    json_decref(scan.slots);
    json_decref(scan.links);
    return scan.record;
}
