/* A bond and its members, from /sys, and from /proc/net/bonding for what a copy of /sys lacks. */
#include <string.h>

#include "host/inventory/scan.h"
#include "host/nic.h"

#define MEMBER_HEADING "Slave Interface"
#define MOST_MEMBERS 256

/* The bonding driver follows a name with its number: "802.3ad 4". */
static void set_first_word(const struct scan *scan, json_t *into, const char *key, const char *dir,
                           const char *name)
{
    AUTO_FREE char *text = sysfs_text(scan->root, dir, name);
    if (text)
        doc_set_format(into, key, "%.*s", (int)strcspn(text, " "), text);
}

/* By member, its "MII Status" in /proc/net/bonding. */
static json_t *read_statuses(const struct scan *scan, const char *bond)
{
    json_t *statuses = json_object();
    AUTO_TEXT struct text lines = {0};
    sysfs_read(scan->root, "/proc/net/bonding", bond, &lines);
    for (const char *at = text_string(&lines); (at = strstr(at, MEMBER_HEADING)); at++) {
        AUTO_FREE char *section = xstrndup(at, 256); /* the status is on the next line */
        AUTO_FREE char *name = sysfs_field(section, MEMBER_HEADING);
        AUTO_FREE char *status = sysfs_field(section, "MII Status");
        if (name && json_object_size(statuses) < MOST_MEMBERS)
            doc_set_str(statuses, name, status);
    }
    return statuses;
}

static json_t *read_member(const struct scan *scan, const char *name, const json_t *statuses)
{
    AUTO_NIC struct nic nic = {0};
    json_t *member = json_object();
    doc_set_str(member, "name", name);
    bool found = nic_read(scan->root, name, &nic);
    AUTO_FREE char *dir = sysfs_resolve(scan->root, nic.dir, "bonding_slave");
    AUTO_FREE char *own_status = sysfs_text(scan->root, dir, "mii_status");
    AUTO_FREE char *state = sysfs_text(scan->root, dir, "state");
    const char *status = own_status ? own_status : doc_str(statuses, name, NULL);
    /* With miimon off, the bond goes on calling a dead member up. */
    if (found || status)
        doc_set_bool(member, "up", (!found || nic.up) && (!status || text_equal(status, "up")));
    if (state)
        doc_set_bool(member, "active", text_equal(state, "active"));
    scan_count(scan, member, "aggregator", dir, "ad_aggregator_id");
    scan_count(scan, member, "link_failures", dir, "link_failure_count");
    if (nic.speed_bytes_per_second > 0)
        doc_set_whole(member, "speed_bytes_per_second", nic.speed_bytes_per_second);
    return member;
}

void scan_bond(const struct scan *scan, const struct nic *nic, json_t *record)
{
    json_t *bond = doc_object(record, "bond");
    set_first_word(scan, bond, "mode", nic->dir, "bonding/mode");
    set_first_word(scan, bond, "hash_policy", nic->dir, "bonding/xmit_hash_policy");
    scan_count(scan, bond, "aggregator", nic->dir, "bonding/ad_aggregator");
    json_auto_t *statuses = read_statuses(scan, nic->name);
    for (size_t i = 0; i < nic->lowers.count; i++)
        json_array_append_new(doc_array(bond, "members"),
                              read_member(scan, nic->lowers.items[i], statuses));
    const char *name;
    json_t *status;
    json_object_foreach(statuses, name, status)
        if (!strlist_has(&nic->lowers, name))
            json_array_append_new(doc_array(bond, "members"), read_member(scan, name, statuses));
}
