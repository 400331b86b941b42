/* The readers of the two forms, and what they share. */
#pragma once

#include "measure/minio/config.h"

#define QUOTING_MARKS " \t>|" /* what a ticket or a mail puts before each line */
#define MOST_SET_DRIVES 16

bool minio_is_env(const char *text);
int minio_read_env(const char *text, struct minio_config *config, struct error *err);
int minio_read_yaml(const char *text, struct minio_config *config, struct error *err);

/* Passes only a plain endpoint or path, which later messages may quote without harm. */
int minio_check_volume(const char *value, size_t line, struct error *err);

/* Whether `text` is a whole number of at most `most`. */
bool minio_read_count(const char *text, uint64_t most, uint64_t *count);
