/* Keeps a few numbers of each lap in the result's `soak`. It copies all that it keeps of a lap. */
#pragma once

#include "core/map.h"
#include "result/result.h"

/* What the inventory says of a part at one moment. */
struct soak_reading {
    bool known, has_celsius;
    double celsius;
    uint64_t errors, throttles;
};

struct soak_entry {
    struct soak_part *part;
    struct soak_reading latest;
};

/* Set the first three. Add the parts, begin, log each lap, and end. */
struct soak_log {
    struct result *result;
    double asked_seconds, write_limit_bytes;
    struct LIST_OF(struct soak_entry) entries;
    struct map findings; /* the subjects of those that were kept */
    size_t laps;
};

void soak_log_add_drives(struct soak_log *log, const struct jbod_node *opened);
void soak_log_add_nic(struct soak_log *log, const char *host);

/* `before` has the inventory whose counters are counted from. */
void soak_log_begin(struct soak_log *log, const struct result *before);

/* `lap` has the network, the inventory and the findings. One that is not `whole` gives no rates. */
void soak_log_lap(struct soak_log *log, const struct result *lap,
                  const struct jbod_node_list loads[IO_COUNT], double end_seconds, bool whole);

/* `edges` has the findings from the opening and the closing of the drives. */
void soak_log_end(struct soak_log *log, const struct result *edges);
