/* Finds the endpoints and the keys on the controller. Nothing here uses the network. */
#pragma once

#include "result/result.h"

/* What one source offers. What it lacks is NULL. */
struct s3_credentials {
    const char *endpoint, *access_key, *secret_key, *session_token;
};

/*
 * Sets endpoint, access_key, secret_key and session_token from the first of these that has them:
 * the options, the mc alias, WARP_*, AWS_* and the AWS profile. The endpoints become one list of
 * whole URLs.
 */
int s3_credentials_find(struct s3_options *options, struct error *err);

bool s3_alias_exists(const char *name);

/* Reads an MC_HOST_* value, https://ACCESS:SECRET[:TOKEN]@HOST. False if it is not one. */
bool s3_credentials_from_url(const char *url, struct s3_credentials *found);

/* A list in core/expand.h's form, from one that may name a file in warp's way: file:PATH. */
const char *s3_warp_list(const char *given);

bool s3_environment_has_keys(void);
