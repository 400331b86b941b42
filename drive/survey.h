/* What can be said about a host's paths before any load. */
#pragma once

#include "drive/session.h"

/* Adds `shared-device` and `os-disk` findings, worded the same for every probe. */
void survey_placement(const struct session *session, json_t *reply);

/* Refuses two names for one device that is to be overwritten. */
int survey_overlap(const struct session *session, struct error *err);

/* Watches the devices' counters, and sets `busy_fraction` and `busy_bytes_per_second` by them. */
void survey_activity(const struct session *session, double seconds, struct agent *agent);
