/* A bond and its members, from /sys, and from /proc/net/bonding for what a copy of /sys lacks. */
#include <string.h>

#include "host/inventory/reader.h"
#include "host/nic.h"

#define MEMBER_HEADING "Slave Interface"
#define MOST_MEMBERS 256 /* far more than any switch bundles; it bounds the work on a bad copy */

/* Adds the members that `names` lacks, and notes the "MII Status" of each. */
static void read_statuses(const char *root, const char *bond, struct texts *names,
                          struct map *statuses)
{
    AUTO_TEXT struct text lines = {0};
    sysfs_read(root, "/proc/net/bonding", bond, &lines);
    for (const char *at = text_string(&lines); (at = strstr(at, MEMBER_HEADING)); at++) {
        AUTO_FREE char *section = xstrndup(at, 256); /* the status is on the next line */
        AUTO_FREE char *name = sysfs_field(section, MEMBER_HEADING);
        AUTO_FREE char *status = sysfs_field(section, "MII Status");
        if (!name || !status || map_count(statuses) >= MOST_MEMBERS)
            continue;
        map_put(statuses, name, NULL, arena_text(status));
        if (!texts_have(names, name))
            PUSH(*names, arena_text(name));
    }
}

static void read_member(const char *root, const char *name, const char *listed_status,
                        struct bond_member *member)
{
    AUTO_NIC struct nic nic = {0};
    bool found = nic_read(root, name, &nic);
    const char *dir = sysfs_path(root, nic.dir, "bonding_slave");
    const char *status = sysfs_line(root, dir, "mii_status"),
               *state = sysfs_line(root, dir, "state");
    if (!status)
        status = listed_status;
    member->name = name;
    /* With miimon off, the bond goes on calling a dead member up. */
    if (found || status)
        SET(member, up, (!found || nic.up) && (!status || text_equal(status, "up")));
    if (state)
        SET(member, active, text_equal(state, "active"));
    ADD_KNOWN(member, aggregator, sysfs_count(root, dir, "ad_aggregator_id"));
    ADD_KNOWN(member, link_failures, sysfs_count(root, dir, "link_failure_count"));
    member->speed_bytes_per_second = nic.speed_bytes_per_second;
}

void read_bond(const char *root, const struct nic *nic, struct bond *bond)
{
    bond->base.present = true;
    /* The bonding driver follows a name with its number: "802.3ad 4". */
    bond->mode = text_before(sysfs_line(root, nic->dir, "bonding/mode"), " ");
    bond->hash_policy = text_before(sysfs_line(root, nic->dir, "bonding/xmit_hash_policy"), " ");
    ADD_KNOWN(bond, aggregator, sysfs_count(root, nic->dir, "bonding/ad_aggregator"));
    AUTO_MAP struct map statuses = {0};
    struct texts names = sysfs_keep_all(&nic->lowers);
    read_statuses(root, nic->name, &names, &statuses);
    EACH(name, names)
        read_member(root, name, map_get(&statuses, name, NULL), APPEND(bond->members));
}
