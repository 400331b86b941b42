/* Raising findings from the catalogue, and the verdict that follows from them. */
#pragma once

#include "result/result.h"

enum finding_code {
#define FINDING(name, ...) FINDING_##name,
#include "result/catalogue.def"
#undef FINDING
    FINDING_COUNT,
};

enum concern {
    CONCERNS_CLUSTER,
    CONCERNS_HOST, /* or any of its parts */
    CONCERNS_DRIVE,
    CONCERNS_NIC,
    CONCERNS_LINK,
    CONCERNS_ENDPOINT,
};

struct finding_kind {
    const char *code;
    enum severity severity;
    enum concern concerns;
    const char *remedy;
};

extern const struct finding_kind finding_catalogue[FINDING_COUNT];

/* Appends one with the catalogue's severity and remedy, and returns it for more fields. */
struct finding *finding_add(struct finding_list *findings, enum finding_code code, const char *host,
                            const char *path, const char *format, ...) PRINTF_LIKE(5);

/* The same, for one that is worked out from the figures, and that the next analysis replaces. */
#define finding_derive(...) finding_mark_derived(finding_add(__VA_ARGS__))
struct finding *finding_mark_derived(struct finding *finding);

bool finding_is(const struct finding *finding, enum finding_code code);
bool finding_is_of_network(const struct finding *finding);

/* For a result with two networks: says which, in a field and in the message. */
void finding_set_network(struct finding *finding, enum network network);
/* The data network, unless it says otherwise. */
enum network finding_network(const struct finding *finding);

/* Whether it says why a measurement did not finish. */
bool finding_stopped_a_test(const struct finding *finding);

/* Its code and its part, as a key: the same fault, found again, has the same subject. */
const char *finding_subject(const struct finding *finding);

/* Adds a sentence, unless it is there already. */
void finding_add_evidence(struct finding *finding, const char *format, ...) PRINTF_LIKE(2);

/* Makes it the soak's, and says what would clear it. `by_seconds` into the soak may be 0. */
void finding_mark_soaked(struct finding *finding, double by_seconds);
bool finding_is_of_soak(const struct finding *finding);

void findings_drop_derived(struct result *result);

/* Drops exact duplicates, puts the most severe first, and sets the verdict. */
void findings_conclude(struct result *result);
