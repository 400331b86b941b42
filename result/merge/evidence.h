/* What the steps of merging share, and the steps themselves, in the order they run. */
#pragma once

#include "core/map.h"
#include "result/merge.h"

#define MAIN_NETWORK 0 /* the one that the ceiling is for */

/* The default tolerance: two figures that are nearer than this are of the same state. */
#define ALIKE_SHARE 0.8

struct run {
    struct result *result;
    uint64_t number; /* in the merged `runs`, from 1 */
    size_t age;      /* higher is newer, the same second is the same age, and 0 is undated */
    size_t network[NETWORK_COUNT]; /* which of the runs' data networks, and of their client ones */
    double strength, drive_strength;
    bool stands; /* some of its evidence does */
};

/* What one run says of one part, in one direction. */
struct evidence {
    const struct merge_section *section;
    struct run *run;
    void *record;          /* in the section's list */
    void *member;          /* the drive within `record`, or NULL */
    struct figure *figure; /* or NULL, where the record is not one rate */

    /* The part. */
    const char *host, *name; /* `name` is a path or a peer, or NULL */
    double variant;
    size_t side;

    /* The load. Only the same test can replace it. */
    const char *test;
    bool typical;   /* like the large-object load that a ceiling is about */
    size_t company; /* the drives or hosts that were loaded together, where that matters */
    bool as_alone;  /* it did no better without company, so a test by itself is as strong */

    const char *imported, *serial;
    double strength;
    bool blank;                       /* it was never measured, or the user interrupted it */
    bool removed;                     /* a later run found another drive in its place */
    bool corroborated;                /* of one pair, but it was the same with another partner */
    const struct evidence *successor; /* the newest that replaces it */
    bool replaced;
};

struct evidence_list LIST_OF(struct evidence);

struct part {
    struct evidence_list evidence; /* best first */
    struct evidence *failing; /* weaker than the best, but it stands for the failure it shows */
    struct evidence *chosen;  /* by the latest merge_compose */
    const struct evidence *intact; /* likewise: its record stands just as it was */
};

struct merging {
    struct LIST_OF(struct run) runs; /* oldest first */
    struct evidence_list evidence;   /* by section and part */
    struct LIST_OF(struct part) parts;
    struct map by_host; /* an evidence_list for each */
};

enum section_flags {
    SECTION_DRIVES = 1 << 0,
    SECTION_NETWORK = 1 << 1,
    SECTION_PRIMARY = 1 << 2,  /* measuring a part again means repeating this */
    SECTION_JUDGED = 1 << 3,   /* failures are derived from it */
    SECTION_SINGLE = 1 << 4,   /* one record, not a list */
    SECTION_TELLS = 1 << 5,    /* a figure that gives way to another gets a finding */
    SECTION_TIMELESS = 1 << 6, /* it describes, so no run of it is stronger than another */
    SECTION_CLIENTS = 1 << 7,  /* of the client network; it goes with SECTION_NETWORK */
    SECTION_SOAK = 1 << 8,     /* each record is as strong as it lasted long */
};

struct merge_section {
    const char *name;
    size_t offset; /* in a result */
    const struct record_type *(*type)(void);
    /* Adds to `all` what `like->record` says, as copies of `like`. */
    void (*describe)(struct evidence like, struct evidence_list *all);
    unsigned flags;
    /* For a record with a list of drives. */
    struct {
        size_t offset;
        const struct record_type *(*type)(void);
    } members;
};

#define AT(type, record, offset) ((type *)((char *)(record) + (offset)))

/* sections.c: the table ends with a row that has no name. */
extern const struct merge_section merge_sections[];
struct list section_records(const struct merge_section *section, const struct result *result);
void section_set(const struct merge_section *section, struct result *result, struct list records);
const struct merge_section *section_named(const char *name);
void section_describe(const struct merge_section *section, struct run *run,
                      struct evidence_list *all);
/* The `run` of a record or a drive; and the mark of a record that was made of several. */
uint64_t record_run(const struct record_type *type, const void *record);
void record_set_run(const struct record_type *type, void *record, uint64_t run);
bool record_is_combined(const struct merge_section *section, const void *record);
void record_set_combined(const struct merge_section *section, void *record);

/* runs.c: puts the sources of `files` in order of age, without repeats. */
struct result_list merge_in_order(const struct result_list *files);
/* The options that shape a report, from results that are in order. */
json_t *merge_options(const struct result_list *results);
/* Keeps in `runs` all that did not get into `merged` as it was. */
void merge_keep_runs(const struct merging *merging, struct result *merged);
void merge_list_contributions(struct result *merged);

/* names.c: gives the ends of imported links, which are addresses, their hosts' names. */
void merge_names(const struct result_list *results);

/* network.c: a plain run on what another run calls its client network becomes `client_net`. */
void merge_sort_out_clients(const struct result_list *results);
enum network section_network(const struct merge_section *section);
/* Its run's number for the network that it is of. What is of none is of the main one. */
size_t evidence_network(const struct evidence *evidence);
/* The number of the data or client network whose figures stand. `view` may be NULL. */
size_t network_in_view(const struct evidence *view, enum network network);
/* Whether a finding, which has its `run`, is of some other network than those. */
bool merge_is_elsewhere(const struct merging *merging, const struct finding *finding,
                        const struct evidence *view);
/* Marks such a one, so that it explains none of the figures that stand. */
void merge_set_network_aside(struct finding *finding);
void merge_tell_networks_apart(struct merging *merging, struct finding_list *notes);
/* Sets aside what a test of one pair says of the end that was only waiting for the other. */
void merge_excuse_partners(const struct merging *merging);
/* Sets aside links and meshes that a NIC held back, once that NIC is known to be faster. */
void merge_outdate_paced(const struct merging *merging);

/* evidence.c: gathers the runs' evidence by part, and marks what is replaced. */
void merge_gather(struct merging *merging);
void merge_replace(const struct merging *merging);
bool evidence_is_newer(const struct evidence *evidence, const struct evidence *than);
const struct evidence_list *evidence_on(const struct merging *merging, const char *host);

/* findings.c: what the runs saw and did not finish, unless it was measured again. */
void merge_findings(const struct merging *merging, struct result *merged);

/*
 * compose.c: fills the sections of `merged` with each part's best evidence. With a `view`, evidence
 * like that one is preferred. `notes` may be NULL.
 */
void merge_compose(const struct merging *merging, const struct evidence *view,
                   struct result *merged, struct finding_list *notes);
bool evidence_is_like(const struct evidence *evidence, const struct evidence *view);

/* failures.c: makes sure that `merged` will show each failure that nothing has replaced. */
void merge_show_failures(const struct merging *merging, result_judge *judge,
                         const struct options *given, struct result *merged);
