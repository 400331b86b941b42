/* Joins the ends of other tools' network tests to the hosts that hold drives. */
#pragma once

#include "core/doc.h"

/*
 * Renames, in `docs`, each end of an imported link that is the address or the full name of just one
 * such host. Only what the documents say is used: nothing is looked up.
 */
void merge_names(const json_t *docs);
