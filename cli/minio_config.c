#include "cli/minio_config.h"

#include "measure/minio/config.h"
#include "s3/client/credentials.h"

const struct opt_row cli_minio_options[] = {
    {"minio-config", OPT_TEXT,
     "take hosts, paths, pools and parity from /etc/default/minio, or from MinIO's YAML",
     .value = "FILE", .flags = OPT_LOCAL | OPT_NO_ENV},
    {0},
};

static void take_layout(struct invocation *inv, const struct minio_config *config)
{
    struct report_options *options = &inv->options->report;
    bool has_sets = !text_equal(options->store, "ceph") && !text_equal(options->store, "garage");
    if (!has_sets || options->erasure)
        return;
    if (config->has_parity && !HAS(options, parity)) {
        SET(options, parity, config->parity);
        doc_set(inv->result->options, "parity", json_integer((json_int_t)config->parity));
    }
    if (config->set_size && !options->set_size) {
        SET(options, set_size, config->set_size);
        doc_set(inv->result->options, "set_size", json_integer((json_int_t)config->set_size));
    }
}

static int load(struct invocation *inv, struct minio_config *config)
{
    int rc = minio_config_load(inv->options->files.minio_config, config, &inv->err);
    if (rc < 0)
        return rc;
    if (config->names_other_file)
        cli_notice("the file that MINIO_CONFIG_ENV_FILE names is not read, though MinIO prefers "
                   "its settings");
    take_layout(inv, config);
    return 0;
}

int cli_minio_targets(struct invocation *inv, struct targets *targets)
{
    struct minio_config config;
    int rc = load(inv, &config);
    if (rc < 0)
        return rc;
    /* As if they had been typed, which is how --redact learns the names in a refusal. */
    EACH(pool, config.pools)
        EACH(value, pool->values)
            strlist_add(&inv->words, value);
    rc = targets_of_pools(&config.pools, targets, &inv->err);
    if (rc < 0)
        error_prefix(&inv->err, "%s", inv->options->files.minio_config);
    return rc;
}

int cli_minio_servers(struct invocation *inv)
{
    struct minio_config config;
    int rc = load(inv, &config);
    struct s3_options *options = &inv->options->s3;
    /* An alias, which may follow the workload, has a server and keys of its own. */
    if (rc < 0 || options->alias || inv->words.count > 1)
        return rc;
    if (!options->access_key && !options->secret_key && !s3_environment_has_keys()) {
        options->access_key = config.root_user;
        options->secret_key = config.root_password;
    }
    return options->endpoint ? 0 : minio_config_endpoints(&config, &options->endpoint, &inv->err);
}
