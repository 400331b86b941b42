/* The results of --sweep. */
#pragma once

#include "report/render/ranking.h"

/* A table for each of the first few drives or nodes that have one. */
void sweeps_draw(struct page *page, const struct ranking *drives);
