/* What the steps of report_analyse share, and the steps themselves, in the order they run. */
#pragma once

#include "report/coverage.h"

struct analysis {
    json_t *doc;
    struct settings settings;
    struct survey survey;
    /* The rest is set only when the document has a ceiling. */
    struct model model;
    struct coverage coverage;
    struct bounds bounds[IO_COUNT];
};

/* Adds `ceiling` or `no_ceiling`. Fails only for a layout that the user asked for. */
int ceiling_derive(struct analysis *analysis, struct error *err);

/* {bytes_per_second, bound_by} */
json_t *ceiling_bound_json(const struct bound *bound);

/* Sets a share or a ratio, to six places, so that it reads the same after a trip through a file. */
void ceiling_set_fraction(json_t *object, const char *key, double value);

void what_if_derive(struct analysis *analysis);

/* Holds an S3 result against the ceiling. */
void achieved_derive(const struct analysis *analysis);

void findings_derive_drives(const struct analysis *analysis);
void findings_derive_net(const struct analysis *analysis);
void findings_derive_requirements(const struct analysis *analysis);
