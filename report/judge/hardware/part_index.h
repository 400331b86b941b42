/* The inventory's hosts, disks and interfaces as one list, and how a check reports on one. */
#pragma once

#include "core/map.h"
#include "result/finding.h"

enum part_kind { PART_HOST, PART_DISK, PART_NIC, PART_KINDS };

struct part {
    enum part_kind kind;
    struct part_index *index;
    const char *host;
    const char *name; /* a disk's path, an interface's name, or NULL */
    bool real; /* hardware that someone bought, and not a guest's or a lab's likeness of it */

    const struct inventory_host *machine;
    const struct inventory_drive *drive; /* for a disk: the drive that it is, or lies under */
    const struct inventory_disk *disk;
    const struct inventory_nic *nic;
    struct bus_link_list links;

    struct part *first;  /* of this name. It keeps what follows for all of a drive's disks. */
    struct texts causes; /* sentences that would explain why it is slow */
    struct texts shared_causes; /* of a host: the same for its drives together */
};

struct part_index {
    struct result *result;
    struct LIST_OF(struct part) parts;
    struct map by_name[PART_KINDS];
    struct map net_nodes; /* by host and network */
};

void part_index_build(struct part_index *index, struct result *result);
void part_index_free(struct part_index *index);

/* Another part of the same host, or NULL. */
struct part *part_sibling(const struct part *part, enum part_kind kind, const char *name);

/* The host's record of a network's test, and the interface that carried it; or NULL. */
const struct net_node *part_net_node(const struct part *part, enum network network);
const struct part *part_tested_nic(const struct part *part, enum network network);

/* Whether `name` is this interface, or one that it is stacked on. */
bool part_nic_uses(const struct part *nic, const char *name);

#define IS_FALSE(record, field) ((record)->has.field && !(record)->field)

/*
 * A derived finding, which is only for information unless the part is real. The message names no
 * part and holds no figure that varies among parts with one fault, so that they fold into one line.
 */
struct finding *part_report(const struct part *part, enum finding_code code, const char *format,
                            ...) PRINTF_LIKE(3);

/* The same, for a fault that would also explain why the part is slow. */
#define part_blame(part, ...) part_add_cause(part, part_report(part, __VA_ARGS__))
struct finding *part_add_cause(const struct part *part, struct finding *finding);

/* Sets `model`, `serial`, `bay` and the like, where the finding does not have them. */
void part_identify(const struct part *part, struct finding *finding);

/* A disk's whole drive, which may have several. */
struct part part_whole_drive(const struct part *disk);
