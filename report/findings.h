/* The list of findings, and the verdict that follows from it. */
#pragma once

#include "core/doc.h"

/* doc_add_finding, for a finding that the next analysis replaces. */
#define findings_add(...) findings_mark_derived(doc_add_finding(__VA_ARGS__))
json_t *findings_mark_derived(json_t *finding);

void findings_add_evidence(json_t *finding, const char *format, ...) PRINTF_LIKE(2);

/* Whether the run was cut short, which explains a part that moved nothing. */
bool findings_unfinished(const json_t *doc);

/* "63% below its 95 peers: 41.0 MB/s against 110.8 MB/s" */
void findings_describe_lag(struct text *out, double rate, double peers_rate, size_t peers);

void findings_drop_derived_json(json_t *doc);

/* Drops exact duplicates, puts the most severe first, and sets `verdict`. */
void findings_conclude_json(json_t *doc);
