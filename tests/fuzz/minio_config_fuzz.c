/* MinIO's settings, in both forms, through to the pools and endpoints that they name. */
#include "core/expand.h"
#include "measure/minio/config.h"
#include "tests/fuzz/fuzz.h"

#define MOST_NAMES 256

/* Ranges are arguments_fuzz's subject, and long ones would take all the time. */
static bool has_long_range(const char *text)
{
    double names = 1;
    for (const char *open = text; (open = strchr(open, '{')); open++)
        if (expand_leftmost_count(open))
            names *= (double)expand_leftmost_count(open);
    return names > MOST_NAMES;
}

static void use(const struct minio_config *config)
{
    struct error err = {0};
    REQUIRE(config->pools.count);
    EACH(pool, config->pools) {
        REQUIRE(pool->values.count);
        EACH(value, pool->values) {
            /* Messages quote these, so none may have run on into another setting. */
            REQUIRE(!strpbrk(value, "\n="));
            if (has_long_range(value))
                return;
        }
    }
    AUTO_TARGETS struct targets targets = {0};
    if (targets_of_pools(&config->pools, &targets, &err) == 0)
        REQUIRE(targets.topology.pools.count == config->pools.count);
    const char *endpoints = NULL;
    REQUIRE(minio_config_endpoints(config, &endpoints, &err) < 0 ? *err.text : *endpoints);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_TEXT struct text text = {0};
    if (size)
        text_add_bytes(&text, data, size);
    struct minio_config config;
    struct error err = {0};
    if (minio_config_parse(&text, &config, &err) == 0)
        use(&config);
    else
        REQUIRE(*err.text);
    arena_reset();
    return 0;
}
