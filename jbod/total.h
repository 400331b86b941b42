/* What a node's drives moved together, in their common window. */
#pragma once

#include "drive/agent/pass.h"

struct figure jbod_total(const struct pass *pass);
