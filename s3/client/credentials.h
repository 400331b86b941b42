/* Finds the endpoints and the keys on the controller. Nothing here uses the network. */
#pragma once

#include "core/doc.h"

/*
 * Sets endpoint, access_key, secret_key and session_token from the first of these that has them:
 * the options, the mc alias, WARP_* and AWS_*. The endpoints become one list of whole URLs.
 */
int s3_credentials_find(json_t *options, struct error *err);

/* An MC_HOST_* value, https://ACCESS:SECRET[:TOKEN]@HOST, as such options; NULL if it is not. */
json_t *s3_credentials_from_url(const char *url);
