/* Whether enough of a cluster was measured to claim a ceiling for it, and what was left out. */
#pragma once

#include "report/cluster_model.h"

struct coverage {
    bool missing[IO_COUNT][RESOURCE_COUNT];
    /* A drive that lacks this operation's figure although others have it, or NULL. */
    const struct survey_node *gap_node[IO_COUNT];
    const struct survey_drive *gap_drive[IO_COUNT];
    bool estimate;
    size_t measured_nodes;
};

/* Fails, with the reason, for a run that did not finish or a cluster measured only in part. */
int coverage_check(const struct survey *survey, const struct settings *settings, struct error *err);

void coverage_find(const struct survey *survey, const struct settings *settings,
                   const struct model *model, struct coverage *coverage);
