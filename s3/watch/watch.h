/*
 * Samples the servers and the load generators over each measured window of an S3 load. It only
 * reads /proc and /sys. To have a load watched, set the job's `watched` before s3_probe measures:
 *
 *   load.watched = &servers;     its targets are the servers, with a path on each drive
 *   s3_probe.measure(&load);
 *   window = load.result->s3.operations.items[i]->watch;           a struct watch_window, or NULL
 *
 * The two jobs may share their fleet and hosts. report/judge/analysis.h judges a window, and
 * report/render/sections.h draws it.
 */
#pragma once

#include "measure/probe.h"

extern const struct probe watch_probe;

/* Has every agent sample `seconds`, from `delay_seconds` after this returns. */
void watch_begin(struct job *load, double delay_seconds, double seconds);

/* Keeps the servers' agents from leaving a controller that is busy with the generators. */
void watch_keep_alive(struct job *load);

/* Ends the sampling, if its time has not. The window has the cluster's fields, not the load's. */
struct watch_window *watch_end(struct job *load);
