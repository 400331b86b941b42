/* --sweep: the rate at each depth, and the depth past which a drive gains nothing. */
#pragma once

#include "result/result.h"

/* Files the figure under its depth, and updates the saturation depth. */
void depth_sweep_add(struct depth_sweep *depths, unsigned depth, enum io io, struct figure figure);

/* False once two doublings in a row have gained under 5% on the best before them. */
bool depth_sweep_is_gaining(const struct depth_sweep *depths, enum io io);
