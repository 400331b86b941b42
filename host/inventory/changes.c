#include "host/inventory/changes.h"

#include <assert.h>
#include <sys/param.h>

/* A counter that fell was reset, and says nothing. */
static void count_rises(const struct record_type *type, void *rose, const void *before,
                        const void *after)
{
    for (const struct field *field = type->fields; field->name; field++) {
        assert(field->kind == KIND_COUNT);
        const uint64_t *from = field_in(field, before), *to = field_in(field, after);
        if (field_present(field, before) && *to > *from)
            *(uint64_t *)field_in(field, rose) = *to - *from;
    }
}

/* For any part with `counters` and `rose`. */
#define ADD_RISES(type, earlier, later, rises)                    \
    ((rises) == RISES_COPIED                                      \
         ? record_overlay(type, &(earlier)->rose, &(later)->rose) \
         : count_rises(type, &(earlier)->rose, &(earlier)->counters, &(later)->counters))

static void add_to_links(const struct bus_link_list *earlier, const struct bus_link_list *later,
                         enum rises rises)
{
    EACH(link, *earlier) {
        EACH(now, *later) {
            if (!text_equal(link->address, now->address))
                continue;
            ADD_RISES(link_counters_type(), link, now, rises);
            record_overlay(link_lanes_type(), &link->under_load, &now->under_load);
        }
    }
}

static void add_to_disk(struct inventory_disk *disk, const struct inventory_disk *now,
                        enum rises rises)
{
    ADD_RISES(disk_counters_type(), disk, now, rises);
    /* The kernel counts some of smartctl's queries as errors, and libata also as timeouts. */
    disk->rose.command_errors -= MIN(disk->rose.command_errors, disk->own.command_errors);
    disk->rose.command_timeouts -= MIN(disk->rose.command_timeouts, disk->own.command_timeouts);
    add_to_links(&disk->links, &now->links, rises);
    record_overlay(drive_health_type(), &disk->health, &now->health);
    if (now->state)
        disk->state = now->state;
    if (HAS(now, temperature_celsius) &&
        (!HAS(disk, temperature_celsius) || now->temperature_celsius > disk->temperature_celsius))
        SET(disk, temperature_celsius, now->temperature_celsius);
}

static void add_to_drive(struct inventory_drive *drive, const struct inventory_drive *later,
                         enum rises rises)
{
    add_to_disk(&drive->only, &later->only, rises);
    EACH(disk, drive->disks)
        EACH(now, later->disks)
            if (text_equal(disk->disk, now->disk))
                add_to_disk(disk, now, rises);
}

/* A host has some hundreds of parts at most, so each one's counterpart is simply searched for. */
void inventory_add_changes(struct inventory_host *earlier, const struct inventory_host *later,
                           enum rises rises)
{
    ADD_RISES(host_counters_type(), earlier, later, rises);
    EACH(note, later->unavailable) {
        if (texts_have(&earlier->unavailable, note))
            continue;
        PUSH(earlier->unchecked, note);
        PUSH(earlier->unavailable, note);
    }
    EACH(drive, earlier->drives)
        EACH(now, later->drives)
            if (text_equal(drive->path, now->path))
                add_to_drive(drive, now, rises);
    EACH(nic, earlier->nics) {
        EACH(now, later->nics) {
            if (!text_equal(nic->name, now->name))
                continue;
            ADD_RISES(nic_counters_type(), nic, now, rises);
            add_to_links(&nic->links, &now->links, rises);
        }
    }
}

static void add_own(struct inventory_disk *disk, const struct inventory_disk *now)
{
    if (!text_equal(disk->disk, now->disk))
        return;
    disk->own.command_errors += now->own.command_errors;
    disk->own.command_timeouts += now->own.command_timeouts;
}

/* Both readings are of the same paths, in the same order. */
void inventory_add_own_errors(struct inventory_host *earlier, const struct inventory_host *between)
{
    EACH(drive, earlier->drives) {
        if (drive_index >= between->drives.count)
            return;
        const struct inventory_drive *later = between->drives.items[drive_index];
        add_own(&drive->only, &later->only);
        EACH(disk, drive->disks)
            EACH(now, later->disks)
                add_own(disk, now);
    }
}
