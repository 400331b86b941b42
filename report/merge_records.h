/* Chooses among several documents' records of the same part. docs/model.md states the rule. */
#pragma once

#include "core/doc.h"

/*
 * Replaces each list of records in `merged` with the best of every part in `docs`, which are in
 * the order of their start, and sorts it by name. The objects that hold the lists are new ones.
 */
void merge_records(const json_t *docs, json_t *merged);
