#include "s3/messages.h"

static const char *const s3_step_names[] = {"connect", "survey", "make-bucket", "try",   "load",
                                            "drain",   "stop",   "purge",       "close", NULL};
static const char *const s3_task_names[] = {"fill", "read-back", "timed", NULL};

#define RECORDS "s3/messages.def"
#include "result/record_define.h"
