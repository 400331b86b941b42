/* The inventory as one flat list of parts, and how a check reports on one. */
#pragma once

#include "core/doc.h"
#include "report/findings.h"

enum part_kind { PART_HOST, PART_DISK, PART_NIC };

struct part {
    enum part_kind kind;
    const json_t *machine; /* the host's record */
    const json_t *drive;   /* for a disk: the drive that it is, or lies under */
    const json_t *record;
    const char *host;
    const char *name; /* a disk's path, an interface's name, or NULL */
    bool real; /* hardware that someone bought, and not a guest's or a lab's likeness of it */
};

struct parts {
    json_t *doc;
    struct part *items;
    size_t count;
    json_t *places; /* each part's index by key; for a drive, that of its first disk */
    json_t *causes; /* by key: sentences that would explain why the part is slow */
    json_t *tested; /* by host: its entry in net.nodes */
};

void parts_gather(json_t *doc, struct parts *parts);
void parts_free(struct parts *parts);

/* The caller frees it. NULL gives a key too. */
char *parts_key(enum part_kind kind, const char *host, const char *name);
const struct part *parts_find(const struct parts *parts, enum part_kind kind, const char *host,
                              const char *name);

/* The interface that carried the host's network test, or NULL. */
const struct part *parts_tested_nic(const struct parts *parts, const char *host);
/* Whether `name` is this interface, or one that it is stacked on. */
bool parts_nic_uses(const struct parts *parts, const struct part *nic, const char *name);

/* True for one of a drive's disks, so that a check of the whole drive runs once. */
bool part_leads_drive(const struct part *part);

/*
 * A derived finding, which is a warning only if the part is real. The message names no part and
 * holds no figure that varies among parts with the same fault, so that they fold into one line.
 */
json_t *parts_report(struct parts *parts, const struct part *part, enum severity severity,
                     const char *code, const char *remedy, const char *format, ...) PRINTF_LIKE(6);

/* Notes a sentence to go with any finding that says this part is slow. */
void parts_add_cause(struct parts *parts, const struct part *part, const char *sentence);
/* The same with a finding's message. Returns the finding. */
json_t *parts_blame(struct parts *parts, const struct part *part, json_t *finding);

/* Sets `model`, `serial`, `bay` and the like, where the finding does not have them. */
void part_identify(const struct part *part, const json_t *record, json_t *finding);

/* The part as a real one, for faults that are just as real on emulated hardware. */
struct part part_for_certain(const struct part *part);
