#pragma once

#include "s3/client/config.h"

/* In the order of a run. */
enum s3_step {
    S3_CONNECT,     /* reads only */
    S3_SURVEY,      /* one host asks the admin API, before and after the load */
    S3_MAKE_BUCKET, /* on one host */
    S3_TRY,         /* the first PUT, GET and DELETE */
    S3_LOAD,        /* answers at the window's end, with the load still on */
    S3_DRAIN,       /* waits for the transfers that began inside the window */
    S3_STOP,        /* takes the load off, and answers with its figures */
    S3_PURGE,       /* removes this host's objects */
    S3_CLOSE,       /* one host removes the rest of the run, or of all runs for cleanup */
};

enum s3_task {
    S3_FILL,      /* PUT until every lane has its quota */
    S3_READ_BACK, /* GET every object once */
    S3_TIMED,     /* the workload, until it is stopped or has nothing left to delete */
};

#define RECORDS "s3/messages.def"
#include "result/record_declare.h"
