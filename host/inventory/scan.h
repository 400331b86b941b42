/* One reading of a machine, shared by the files that fill in its record. */
#pragma once

#include "core/doc.h"
#include "host/blockdev.h"
#include "host/sysfs.h"

struct scan {
    const char *root;
    json_t *record;
    json_t *slots; /* the names of PCI slots, by address without the function */
    json_t *links; /* by folder, so that a link with 60 drives behind it is read once */
};

/* Set `key` from a file, if it can be read. */
void scan_text(const struct scan *scan, json_t *into, const char *key, const char *dir,
               const char *name);
void scan_count(const struct scan *scan, json_t *into, const char *key, const char *dir,
                const char *name);

/* Adds to one of the part's `counters`. A negative amount is unknown. */
void scan_add_counter(json_t *part, const char *key, int64_t amount);

/* These leave out what is empty, or negative. The first takes the reference. */
void scan_set_filled(json_t *into, const char *key, json_t *object);
void scan_set_list(json_t *into, const char *key, const struct strlist *list);
void scan_set_known(json_t *into, const char *key, int64_t value);

/* Notes, once, something that root could have read. */
void scan_needs_root(const struct scan *scan, const char *what);

void scan_machine(const struct scan *scan);
void scan_drives(const struct scan *scan, const json_t *paths);
void scan_nics(const struct scan *scan);
struct nic;
void scan_bond(const struct scan *scan, const struct nic *nic, json_t *record);

/* State, temperature and the NVMe health log. */
void scan_health(const struct scan *scan, const struct blockdev_disk *disk, json_t *part);

/* The bay, and the SAS or SATA links from a SCSI disk up to its controller. */
void scan_scsi(const struct scan *scan, const struct blockdev_disk *disk, json_t *part);

/* The `controller` at or above `dir`, and its links. `shared`: the part only hangs off it. */
void scan_pcie(const struct scan *scan, const char *dir, bool shared, json_t *part);
json_t *scan_pcie_slots(const char *root);

struct link_state {
    int64_t width;
    double lane_gigabits;
};

/* False when the PCI device has no link, or it is down. */
bool scan_pcie_state(const char *root, const char *dir, struct link_state *state);

/* Sets the fields of `state` that are above zero, and returns `into`. */
json_t *scan_set_link_state(json_t *into, struct link_state state);

/* The number at the start of "16.0 GT/s PCIe", "12.0 Gbit" or "6.0 Gbps"; 0 for "Unknown". */
double scan_gigabits(const char *root, const char *dir, const char *name);
