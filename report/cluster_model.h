/* The cluster that a survey and the options describe, as the model takes it. */
#pragma once

#include "report/model.h"
#include "report/survey.h"

/*
 * Builds the model and lays it out; with `repaired`, slow parts run as their peers do. Fails with
 * ENODATA when the number of drives is not known, and with EINVAL for a layout that cannot be.
 */
int cluster_model_build(const struct survey *survey, const struct settings *settings, bool repaired,
                        struct model *model, struct error *err);

/* Whether the ceiling counts this node: those with drives, or all on the network if none has. */
bool cluster_model_includes(const struct survey_node *node, bool any_stores);
bool cluster_model_any_stores(const struct survey *survey);

/* Whether the drives' figures are given, as in `plan`, and not measured. */
bool cluster_model_is_planned(const struct survey *survey, const struct settings *settings);
