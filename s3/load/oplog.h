/* The log of every operation, in warp's form: tab-separated lines, compressed with zstd. */
#pragma once

#include "s3/client/operation.h"

/* On an agent: appends a line without its index. `shift_ns` turns its times into calendar time. */
void s3_oplog_format(struct text *lines, const struct s3_outcome *outcome,
                     const struct s3_dataset *dataset, const char *generator, uint64_t shift_ns);

/* On the controller. The file appears under its name when it is closed, and whole. */
struct s3_oplog;

struct s3_oplog *s3_oplog_open(const char *path);
void s3_oplog_write(struct s3_oplog *log, const char *lines);
/* Reports the first failure since it was opened. */
int s3_oplog_close(struct s3_oplog *log, struct error *err);
