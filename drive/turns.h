/* Which of a node's drives can take their dd-style test at the same time. */
#pragma once

#include "result/result.h"

struct turns LIST_OF(struct texts);

/*
 * Deals `paths` into turns of at most `most` drives, that `window` shows cannot disturb each other.
 * With no window, each drive has a turn to itself.
 */
struct turns turns_plan(const struct strlist *paths, const struct jbod_node *window, size_t most);
