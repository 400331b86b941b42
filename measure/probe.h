/*
 * The seam between probes and the machinery that runs them.
 *
 * A probe's controller half runs in the user's process and plans steps. Its agent half runs in a
 * child process on each host, carries out one step at a time and answers. A local run is a
 * cluster of one, so the controller can report and exit even when a thread is stuck on a drive.
 */
#pragma once

#include "core/doc.h"
#include "core/options.h"
#include "measure/targets.h"
#include "result/finding.h"

#define RECORDS "measure/probe.def"
#include "result/record_declare.h"

struct agent;
struct fleet;
struct probe;

/* The controller half's view of a run. Copy it and change a field to measure a part again. */
struct job {
    struct options *options;
    const struct targets *targets;
    struct result *result;
    struct fleet *fleet;
    const struct probe *const *probes; /* every probe, ending with NULL */
    const char *purpose;               /* shown beside each step's label, or NULL */
    void *context;       /* from the command, for a probe that needs more than options */
    struct job *watched; /* the servers to sample during an S3 load (s3/watch/watch.h), or NULL */
    /* For a retest of slow NICs: the network as it was, with its peers compared. Else NULL. */
    const struct net_section *known_net;
    bool spared[NETWORK_COUNT]; /* for a retest: the one of two networks that is not in doubt */
};

struct probe {
    const char *name;

    /* The records that cross the wire. A probe whose agents emit nothing needs no `event`. */
    const struct record_type *(*request)(void), *(*reply)(void), *(*event)(void);

    /*
     * Checks options and targets on every host, with no load and nothing written. Says what the
     * run will do through job_plan_item and job_plan_seconds. An error here is exit status 2.
     */
    int (*check)(struct job *job, struct error *err);

    /*
     * Measures the targets that have paths (all hosts, for a probe without paths), and appends to
     * job->result. A part that fails gets a finding and sets `incomplete`; the others go on.
     */
    void (*measure)(struct job *job);

    /* Optional: puts load on and returns; takes it off and records what it reached. */
    void (*hold)(struct job *job);
    void (*release)(struct job *job);

    /*
     * The agent half: carries out `request` and fills `reply`. `*state` starts as NULL and lasts
     * between steps. A step looks at agent_stopping several times a second.
     */
    int (*step)(struct agent *agent, void **state, const void *request, void *reply,
                struct error *err);

    /* Stops what `state` still runs and undoes what it made. Also runs if the controller dies. */
    void (*finish)(void *state);
};

/* --duration and --dry-run, which every probe that makes load takes. */
extern const struct opt_row probe_options[];
#define PROBE_DRY_RUN_ROW                                                           \
    {                                                                               \
        .name = "dry-run", .type = OPT_FLAG, .flags = OPT_LOCAL,                    \
        .help = "say what would be written where, and about how long it would take" \
    }

/* The controller's side */

/* One host's part in a step. A host whose request is NULL sits the step out. */
struct call {
    void *request;
    void *reply;        /* NULL if the call failed; it outlasts the step */
    struct notes notes; /* what the agent noted beside its reply */
    char *error;        /* why it failed, without the host's name */
    int errnum;
    bool lost; /* the host is gone, and the fleet has reported that */

    json_t *sent, *received; /* the request and the reply on the wire, for the fleet */
};

struct step {
    const struct probe *probe;
    const char *label;       /* for progress: "jbod write" */
    double seconds;          /* about how long it takes, for progress; 0 for a quiet step */
    double deadline_seconds; /* a host that has not answered by then is given up; 0 is a minute */
    bool cleanup;            /* runs even after an interrupt */
    bool lingers;            /* lasts its `seconds` even when no host has a request */
    struct call *calls;      /* one for each host, by its index in the targets */
    size_t count;
    /*
     * Optional: gets what agents emit, which is freed, strings and lists too, when it returns.
     * Returning true asks every agent to end this step now.
     */
    bool (*on_event)(void *context, size_t host, const void *event);
    void *context;
    struct notes losses; /* from the fleet: the hosts that it lost */
};

#define AUTO_STEP __attribute__((cleanup(step_free)))

struct step step_new(const struct job *job, const char *probe, const char *label, double seconds);
/* Enrols a host, and returns its empty request. */
void *step_request(struct step *step, size_t host);
/* For the fleet: passes an event from the wire to `on_event`, and returns what that does. */
bool step_take_event(struct step *step, size_t host, const json_t *event);
void step_free(struct step *step);

/* Sends every request with job->options, and returns when each call has a reply or an error. */
void job_run(struct job *job, struct step *step);

/* Waits while the agents go on with a held load. They leave a controller that merely sleeps. */
void job_pause(struct job *job, const char *label, double seconds);

/* For `check`: 0 if every call has a reply, else the first error with its host's name. */
int job_require(const struct job *job, const struct step *step, struct error *err);

/*
 * For `measure`: moves each call's notes into the result, under the host's name. A failed call
 * becomes a finding with `failure`.
 */
void job_collect(struct job *job, const struct step *step, enum finding_code failure);

bool job_interrupted(const struct job *job);
bool job_host_alive(const struct job *job, size_t host);
const char *job_host_name(const struct job *job, size_t host);
const struct probe *job_probe(const struct job *job, const char *name);

/* One line on standard error, now. */
void job_notice(const struct job *job, const char *format, ...) PRINTF_LIKE(2);

/* Appends to the result's plan, and returns the item for more fields. */
struct plan_item *job_plan_item(struct job *job, const char *probe, const char *host,
                                const char *path);

/* How many times `probe` will write to a drive at most: while no part is in doubt, and if one is.
 */
void job_plan_measurements(struct job *job, const char *probe, uint64_t usual, uint64_t most);

/* What a part of a run will take, in seconds. */
struct time_range {
    double least, usual, most;
};

struct time_range time_range_add(struct time_range to, struct time_range more, double times);

/* Add to the time that the plan states: a range, or windows that last this long if they run whole.
 */
void job_plan_time(struct job *job, struct time_range time);
void job_plan_seconds(struct job *job, double seconds);
struct time_range job_planned_time(const struct job *job);

/* What cluster/ provides to the controller half. */
struct fleet {
    void (*run)(struct fleet *fleet, struct step *step, const json_t *options);
    bool (*alive)(const struct fleet *fleet, size_t host);
    bool (*interrupted)(const struct fleet *fleet);
    void (*notice)(const struct fleet *fleet, const char *line);
};

/* The agent's side. Every call but agent_sync may be made from any thread. */

struct agent {
    const char *host;              /* this host's name, as the user gave it */
    const struct options *options; /* the job's */
    const struct probe *probe;     /* whose step is running */
    struct notes notes;            /* go back with the reply; only the step's own thread adds */
    bool repeating; /* set by a step: those that follow are without number, and keep nothing */
    bool (*stopping)(struct agent *agent);
    bool (*sync)(struct agent *agent);
    void (*progress)(struct agent *agent, double bytes_per_second);
    void (*send)(struct agent *agent, const char *type, json_t *body);
};

/* The step should end now and answer with what it has. */
bool agent_stopping(struct agent *agent);

/*
 * Waits until every host in this step has also called it, answered or been lost, so that windows
 * start together. False if the step was told to stop instead.
 */
bool agent_sync(struct agent *agent);

/* This host's present rate, for the progress line. */
void agent_progress(struct agent *agent, double bytes_per_second);

/* One line on the user's standard error, now, under this host's name. */
void agent_notice(struct agent *agent, const char *format, ...) PRINTF_LIKE(2);

/* For the agent's server: decodes the request, runs the probe's step, and encodes its reply. */
int agent_carry_out(struct agent *agent, void **state, const json_t *request, json_t *reply,
                    struct error *err);

/* Passes `event` to the step's on_event. */
void agent_emit(struct agent *agent, const void *event);
