#include "s3/client/dataset.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/random.h"

/* Later versions must recognise these ids, to clean up after this one. */
static uint64_t with_check_digits(uint64_t id)
{
    return (id & ~UINT64_C(0xffff)) | (random_mix(~(id >> 16)) & 0xffff);
}

const char *s3_run_new(void)
{
    return arena_printf("%016" PRIx64, with_check_digits(random_seed()));
}

bool s3_run_is_ours(const char *digits)
{
    if (strspn(digits, "0123456789abcdef") != S3_RUN_DIGITS)
        return false;
    uint64_t id = strtoull(digits, NULL, 16);
    return id == with_check_digits(id);
}

const char *s3_key_run(const char *key, const char *prefix)
{
    if (!text_starts(key, prefix) || !text_starts(key + strlen(prefix), S3_RUN_MARK))
        return NULL;
    const char *run = key + strlen(prefix) + strlen(S3_RUN_MARK);
    if (!s3_run_is_ours(run))
        return NULL;
    const char *rest = run + S3_RUN_DIGITS;
    for (int level = 0; level < 3; level++) {
        size_t digits = *rest == '/' ? strspn(rest + 1, "0123456789") : 0;
        if (!digits)
            return NULL;
        rest += 1 + digits;
    }
    return *rest ? NULL : run;
}

struct s3_dataset s3_dataset_new(const struct s3_config *config, const char *run, size_t generator)
{
    return (struct s3_dataset){
        .config = config,
        .folder = arena_printf("%s" S3_RUN_MARK "%s/%zu/", config->prefix, run, generator),
        .seed = random_seed(),
        .lanes = arena_alloc(config->most_concurrent * sizeof(struct s3_lane)),
        .lane_count = config->most_concurrent,
    };
}

/*
 * MinIO chooses the drives that hold data, and not parity, by the low bits of the key's CRC-32. A
 * last digit in octal takes three of those bits through all their values, so neighbours are read
 * from different drives. With a suffix such as ".rnd" after it, eight in a row have the same ones.
 */
struct s3_key s3_dataset_key(const struct s3_dataset *dataset, struct s3_object object)
{
    struct s3_key key;
    snprintf(key.text, sizeof key.text, "%s%zu/%" PRIo64, dataset->folder, object.lane,
             object.number);
    return key;
}

struct s3_key s3_dataset_lane_folder(const struct s3_dataset *dataset, size_t lane)
{
    struct s3_key key;
    snprintf(key.text, sizeof key.text, "%s%zu/", dataset->folder, lane);
    return key;
}

uint64_t s3_dataset_identity(const struct s3_dataset *dataset, struct s3_object object)
{
    return random_mix(random_mix(dataset->seed + object.lane) + object.number);
}

uint64_t s3_dataset_size(const struct s3_dataset *dataset, struct s3_object object)
{
    uint64_t least = dataset->config->least_bytes, most = dataset->config->most_bytes;
    uint64_t state = s3_dataset_identity(dataset, object);
    if (least == most || !dataset->config->options.obj_randsize)
        return least + random_below(&state, most - least + 1);
    double low = fmax(1, (double)least);
    uint64_t size = (uint64_t)(low * pow(((double)most + 1) / low, random_unit(&state)));
    return size < most ? size : most;
}

uint64_t s3_dataset_quota(const struct s3_config *config, size_t lane)
{
    uint64_t quota = config->options.objects / config->options.concurrent;
    quota += lane < config->options.objects % config->options.concurrent;
    /* These workloads keep to their own lanes, and mixed may delete before it puts. */
    uint64_t least = config->workload == S3_MIXED ? 3 : config->workload == S3_LIST;
    return quota > least ? quota : least;
}
