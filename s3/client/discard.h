/*
 * Most of what a large GET costs is the kernel's copy of bytes that nobody will look at. Over plain
 * HTTP and without --verify, the socket is taken from libcurl once the body has begun, and the
 * rest is counted and dropped in the kernel.
 *
 * libcurl 7.88 cannot be handed a connection back, so the next request opens another. That is why
 * this is only for long bodies and near servers, where the new connection's cost does not show.
 */
#pragma once

#include "s3/client/call.h"

/* Between calls into libcurl: whether a running call, on the connection `fd`, is one to discard. */
bool s3_discard_suits(const struct s3_call *call, int fd);

/* The connection as a descriptor of our own, with `fd` left pointing at nothing; or -1. */
int s3_discard_begin(const struct s3_call *call, int fd);

/* Counts what has arrived. True when the exchange is over, with `*result` for s3_call_end. */
bool s3_discard(struct s3_call *call, int fd, CURLcode *result);
