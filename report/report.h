/* Turns the figures in a document into a ceiling, findings and a verdict. Never sees hardware. */
#pragma once

#include "core/options.h"

/* --parity, --set-size, --clients, --nodes, --nic and --client-bandwidth. */
extern const struct opt_row report_layout_options[];
/* --drives and --drive-capacity, for `report` and `plan`. */
extern const struct opt_row report_size_options[];
/* --drive-read and --drive-write, which stand in for measured drives in `plan`. */
extern const struct opt_row report_plan_options[];
/* The --require-* options, --tolerance and --fail-on. */
extern const struct opt_row report_verdict_options[];

/* Refuses layout options that the document's topology cannot have, before anything is measured. */
int report_check_layout(const json_t *doc, const json_t *options, struct error *err);

/*
 * Replaces the ceiling, the what-ifs, the derived findings and the verdict. An option that
 * `options` lacks is taken from the document's own `options`.
 */
int report_analyse(json_t *doc, const json_t *options, struct error *err);

/*
 * The drives of the JBOD window to measure alone before the document is analysed, as a new array
 * of {host, path, retest}: a few of each model on every node, to judge its controller, and with
 * `retest` every drive that looks slow or binds the ceiling. Leaves out those that have `alone`,
 * so it is called until it comes back empty.
 */
json_t *report_drives_to_confirm(const json_t *doc, const json_t *options);
