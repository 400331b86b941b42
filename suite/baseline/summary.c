#include "suite/baseline/summary.h"

#include <string.h>

#include "core/limits.h"
#include "suite/baseline/history.h"

/* The options that change a figure. Runs that differ in any of them are not compared. */
static const char *const drive_options[] = {"block_size", "depth",  "duration",     "engine",
                                            "pattern",    "poll",   "read_only",    "size",
                                            "threads",    "verify", "write_budget", NULL};
static const char *const link_options[] = {"congestion", "copy",    "data_net", "duration",
                                           "net_budget", "streams", NULL};

static json_t *setup_of(const json_t *options, const char *const *keys)
{
    AUTO_TEXT struct text setup = {0};
    for (; *keys; keys++) {
        const json_t *value = doc_get(options, *keys);
        if (!value || json_is_false(value))
            continue;
        text_printf(&setup, "%s%s", setup.length ? " " : "", *keys);
        if (json_is_string(value))
            text_printf(&setup, "=%s", json_string_value(value));
        else if (json_is_number(value))
            text_printf(&setup, "=%.15g", json_number_value(value));
    }
    return doc_string(text_string(&setup));
}

const char *summary_host(const struct targets *targets, const char *name)
{
    return targets->remote ? name : "";
}

const char *summary_host_name(const struct targets *targets, const char *host)
{
    return *host ? host : targets->hosts[0].name;
}

static const char *own_id(const json_t *drive)
{
    return doc_str(drive, "wwn", doc_str(drive, "serial", ""));
}

/* Virtual disks often share a serial number, and so do two paths on one drive. */
static json_t *count_ids(const json_t *doc)
{
    json_t *counts = json_object();
    DOC_EACH(node, doc_get(doc, "jbod"))
        DOC_EACH(drive, doc_get(node, "drives"))
            doc_set_int(counts, own_id(drive), doc_int(counts, own_id(drive), 0) + 1);
    return counts;
}

static json_t *whole_rate(double bytes_per_second)
{
    return json_integer(bytes_per_second > 0 && bytes_per_second < LIMIT_BYTES_PER_SECOND
                            ? (json_int_t)bytes_per_second
                            : 0);
}

static const json_t *find_by(const json_t *records, const char *key, const char *value)
{
    DOC_EACH(record, records)
        if (text_equal(doc_str(record, key, NULL), value))
            return record;
    return NULL;
}

static const char *device_of(const json_t *listed)
{
    return doc_str(listed, "device", doc_str(listed, "filesystem", ""));
}

bool summary_is_unmounted(const json_t *known, const json_t *inventory)
{
    const json_t *listed =
        find_by(doc_get(inventory, "drives"), "path", history_part_text(known, PART_PLACE));
    const char *was = history_part_text(known, PART_MOUNT),
               *now = doc_str(listed, "mount_point", "");
    /* The device too, since a sandbox's bind mounts also change where a path seems mounted. */
    return *now && strlen(now) < strlen(was) &&
           !text_equal(device_of(listed), history_part_text(known, PART_DEVICE));
}

static void add_drives(const struct job *job, json_t *drives)
{
    json_auto_t *counts = count_ids(job->doc);
    DOC_EACH(node, doc_get(job->doc, "jbod")) {
        const char *host = summary_host(job->targets, doc_str(node, "host", ""));
        const json_t *inventory =
            find_by(doc_get(job->doc, "inventory"), "host", doc_str(node, "host", ""));
        DOC_EACH(drive, doc_get(node, "drives")) {
            const char *path = doc_str(drive, "path", ""), *own = own_id(drive);
            AUTO_FREE char *id = *own && doc_int(counts, own, 0) == 1
                                     ? xstrdup(own)
                                     : xasprintf("%s@%s:%s", own, host, path);
            const json_t *listed = find_by(doc_get(inventory, "drives"), "path", path);
            json_array_append_new(drives,
                                  json_pack("[sssooss]", id, host, path,
                                            whole_rate(doc_rate_of(drive, "write")),
                                            whole_rate(doc_rate_of(drive, "read")),
                                            doc_str(listed, "mount_point", ""), device_of(listed)));
        }
    }
}

json_t *summary_of(const struct job *job)
{
    json_t *summary = json_object();
    doc_set(summary, "drive_setup", setup_of(job->options_json, drive_options));
    add_drives(job, doc_array(summary, "drives"));
    DOC_EACH(link, doc_get(doc_get(job->doc, "net"), "links")) {
        const char *from = doc_str(link, "from", ""), *to = doc_str(link, "to", "");
        if (doc_bool(link, "loopback") || doc_get(link, "error"))
            continue;
        AUTO_FREE char *id = xasprintf("%s>%s", from, to);
        json_array_append_new(
            doc_array(summary, "links"),
            json_pack("[ssso]", id, from, to, whole_rate(doc_real(link, "bytes_per_second", 0))));
    }
    if (doc_get(summary, "links"))
        doc_set(summary, "link_setup", setup_of(job->options_json, link_options));
    return summary;
}
