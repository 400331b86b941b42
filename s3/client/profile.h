/* AWS's shared credentials and config files, as data: no program is run and no service asked. */
#pragma once

#include "s3/client/credentials.h"

/*
 * Takes the profile's endpoint, and with `wants_keys` its keys. A NULL `name` is the default
 * profile, which need not exist. A profile whose keys would have to be fetched is refused.
 */
int s3_profile_read(const char *name, bool wants_keys, struct s3_credentials *found,
                    struct error *err);
