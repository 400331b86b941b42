/* A MinIO server's own settings, in either form. They are data: nothing in them is run. */
#pragma once

#include "measure/targets.h"

/* All text is in the arena. What the file does not say is NULL or 0. */
struct minio_config {
    struct pool_values_list pools;
    const char *address; /* [HOST]:PORT, where the server listens */
    const char *root_user, *root_password;
    bool has_parity;
    uint64_t parity, set_size;
    bool names_other_file; /* MINIO_CONFIG_ENV_FILE, whose settings would win */
};

/* An error gives a line's number and never its text, which may hold a password. */
int minio_config_load(const char *path, struct minio_config *config, struct error *err);
int minio_config_parse(struct text *text, struct minio_config *config, struct error *err);

/* Each server once, as a list for `s3 --endpoint`. */
int minio_config_endpoints(const struct minio_config *config, const char **list, struct error *err);
