/* The files that make up this running program. */
#pragma once

#include "core/error.h"
#include "core/text.h"

/* The binary's path, also when it was started through the loader. NULL if /proc is missing. */
char *self_binary_path(void);

/* The paths of the loaded libraries, each ending in the name it is looked up by. */
void self_library_paths(struct strlist *paths);
