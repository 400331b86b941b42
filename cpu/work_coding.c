/* Reed-Solomon parity, by ISA-L. */
#include "cpu/work.h"

#ifdef HAVE_LIBISAL
#include <isa-l/erasure_code.h>
#include <stdlib.h>
#include <string.h>

#include "result/cpu_rate.h"

#define SHARDS (CPU_DATA_SHARDS + CPU_PARITY_SHARDS)
/* Shards that began a multiple of 4 KiB apart would evict one another from the first cache. */
#define SHARD_BYTES (WORK_STEP_BYTES / SHARDS - 64)
#define TABLE_BYTES 32 /* ISA-L's, for each coefficient */

struct coder {
    unsigned char tables[TABLE_BYTES * CPU_DATA_SHARDS * CPU_PARITY_SHARDS];
    unsigned char *shards[SHARDS];
};

static int begin(struct bench *bench)
{
    struct coder *coder = bench->state = xcalloc(1, sizeof *coder);
    unsigned char matrix[SHARDS][CPU_DATA_SHARDS];
    gf_gen_cauchy1_matrix(matrix[0], SHARDS, CPU_DATA_SHARDS);
    ec_init_tables(CPU_DATA_SHARDS, CPU_PARITY_SHARDS, matrix[CPU_DATA_SHARDS], coder->tables);
    memset(bench->buffer.data, 1, WORK_STEP_BYTES);
    for (size_t i = 0; i < SHARDS; i++)
        coder->shards[i] = (unsigned char *)bench->buffer.data + i * SHARD_BYTES;
    return 0;
}

static ssize_t encode(struct bench *bench)
{
    struct coder *coder = bench->state;
    ec_encode_data(SHARD_BYTES, CPU_DATA_SHARDS, CPU_PARITY_SHARDS, coder->tables, coder->shards,
                   coder->shards + CPU_DATA_SHARDS);
    return (ssize_t)SHARD_BYTES * CPU_DATA_SHARDS;
}

const struct work *const work_reed_solomon = &(const struct work){begin, encode, free};
#else
const struct work *const work_reed_solomon = NULL;
#endif
