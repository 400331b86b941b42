/* One thread's I/O: the measured loop. */
#pragma once

#include "drive/load/lanes.h"

/* Starts its thread, which holds the load until it ends. A failure is the stream's fault. */
void stream_start(struct stream *stream);
