/* One reading of a machine, shared by the files that fill in its record. */
#pragma once

#include "core/map.h"
#include "host/blockdev.h"
#include "host/sysfs.h"

/* One host's record, without `host`. With no paths, it has every disk. */
struct inventory_host *inventory_read(const char *root, const struct texts *paths);

/* A SATA or SAS disk that smartctl is yet to be asked about. */
struct smart_query {
    const char *node; /* in /dev */
    const char *dir;  /* its SCSI device */
    struct inventory_disk *disk;
};

struct reader {
    const char *root;
    struct inventory_host *host;
    struct map slots; /* the names of PCI slots, by address without the function */
    struct map links; /* by folder, so that a link with 60 drives behind it is read once */
    struct LIST_OF(struct smart_query) smart_queries;
};

#define SMART_HEALTH "SATA and SAS health"

/* The text up to the first of `stops`. NULL gives NULL. */
const char *text_before(const char *text, const char *stops);

/* Adds to a COUNT, which is then written even if it is zero. A negative amount is unknown. */
#define ADD_KNOWN(record, field, amount) add_known(&(record)->field, &(record)->has.field, amount)
void add_known(uint64_t *count, bool *known, int64_t amount);

/* Notes, once, something that root could have read. */
void note_needs_root(const struct reader *reader, const char *what);

/* The same, for what root could not have read either. */
void note_unavailable(const struct reader *reader, const char *what, const char *why);
/* For what a copy lacks. On a running machine it does nothing: there, the part has no such thing.
 */
void note_not_copied(const struct reader *reader, const char *what);

/* The number at the start of "16.0 GT/s PCIe", "12.0 Gbit" or "6.0 Gbps"; 0 for "Unknown". */
double link_gigabits(const char *root, const char *dir, const char *name);

void read_machine(const struct reader *reader);
void read_drives(struct reader *reader, const struct texts *paths);
void read_nics(struct reader *reader);
struct nic;
void read_bond(const char *root, const struct nic *nic, struct bond *bond);

/* From a file of a hwmon folder. It leaves both alone if there is no such reading. */
void read_celsius(const char *root, const char *dir, const char *name, double *celsius,
                  bool *known);
/* State, temperature and NVMe's health log. It leaves a SATA or SAS disk's in `smart_queries`. */
void read_health(struct reader *reader, const struct blockdev_disk *found,
                 struct inventory_disk *disk);
/* Answers those, many at a time, and gives up on a drive after `seconds`. */
void read_smart(const struct reader *reader, double seconds);
/* Fills in what smartctl's JSON says of a disk. False if it has no verdict and no count of errors.
 */
bool smart_fill(const json_t *report, struct inventory_disk *disk);
/* The bay, and the SAS or SATA links from a SCSI device up to its controller. */
void read_scsi(struct reader *reader, const char *dir, struct inventory_disk *disk);

void read_pcie_slots(struct reader *reader);
/* The controller at or above `dir`. Appends its links; `shared`: the part only hangs off it. */
struct pci_device read_pcie(struct reader *reader, const char *dir, bool shared,
                            struct bus_link_list *links);
/* False when the PCI device has no link, or it is down. It leaves the arena alone. */
bool pcie_lanes(const char *root, const char *dir, struct link_lanes *lanes);
