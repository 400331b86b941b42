/* Standard error: progress, notices and questions; and the signals that a terminal sends. */
#pragma once

#include "cluster/cluster.h"

/* How many of SIGINT, SIGTERM and SIGHUP have come, and the first one's number. */
extern volatile sig_atomic_t console_signals, console_first_signal;

void console_catch_signals(void);

/* Leaves out progress, but not notices. */
void console_set_quiet(bool quiet);

/* A line that rewrites itself on a terminal; elsewhere one plain line for each step. */
void console_progress(const struct cluster_progress *progress);

/* A line of progress that stays. */
void console_status(const char *format, ...) PRINTF_LIKE(1);

void console_line(const char *line);

/* True if the user types "yes". */
bool console_confirm(const char *question);

/* From now on, progress shows what is left of this time. */
void console_expect(double usual_seconds, double most_seconds);
