/* The drives that one agent has in hand, from their inspection to their closing. */
#pragma once

#include "drive/load/load.h"

struct member {
    struct volume *volume;
    json_t *record; /* its part of the document */
    bool failed;    /* it takes no further part */
    bool stuck;     /* another thread has its volume */
    int rc;         /* why it failed before any load, with the words in its volume's error */
};

struct session {
    struct drive_settings settings;
    struct member *members;
    size_t count;
    struct engine_choice engine;
    unsigned streams; /* on each drive */
};

/* Inspects every path, writing nothing. A path that cannot be used is a member that has failed. */
struct session *session_new(const struct drive_settings *settings, const json_t *paths,
                            struct agent *agent);

/* Chooses the engine and sizes the volumes. An error is a limit of the host, not of one drive. */
int session_plan(struct session *session, struct error *err);

void session_open(struct session *session, struct agent *agent);
void session_free(struct session *session);

struct load_plan session_load_plan(const struct session *session, bool write);

/* Whether this load fits the process's limits, and so whether its buffers may be pinned. */
int session_budget(const struct session *session, struct load_plan *plan, struct error *err);

/* Why a member failed before any load. */
void session_explain(const struct session *session, const struct member *member, struct error *err);
