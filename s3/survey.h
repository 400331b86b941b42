/* What the cluster says of itself before and after the load, which becomes `s3.cluster`. */
#pragma once

#include "measure/probe.h"
#include "s3/messages.h"

/* The agent's half. It needs no earlier step. */
int s3_survey_step(struct agent *agent, const struct s3_order *order, struct s3_reply *reply,
                   struct error *err);

void s3_survey_before(struct job *job);

/*
 * In place of that, when some endpoint could not be used. If the cluster has a node offline, it
 * takes the endpoints that do not answer out of the job's options. True if it took any.
 */
bool s3_survey_without_silent(struct job *job);

/* Asks again, unless the first answer told nothing. */
void s3_survey_after(struct job *job);

/* Whether any node or drive is, or was, offline. */
bool s3_survey_found_offline(const struct s3_cluster *cluster);

/* Raises `offline` and `healing`. */
void s3_survey_report(struct result *result);
