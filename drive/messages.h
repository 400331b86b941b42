/* What the controller half of drive and jbod asks of the agent half. */
#pragma once

#include "measure/probe.h"

/* The first three name paths, and depend on no earlier step. */
enum drive_op {
    DRIVE_CHECK = 1, /* refuses what cannot or must not be tested, and gives items for the plan */
    DRIVE_LOCATE,    /* raises the findings about where the paths are */
    DRIVE_OPEN,      /* makes the files */
    DRIVE_LOAD,
    DRIVE_LAP, /* a load of --duration, of which the agent keeps nothing */
    DRIVE_CLOSE,
};

#define RECORDS "drive/messages.def"
#include "result/record_declare.h"
