/* The address of one S3 server. */
#pragma once

#include "core/error.h"
#include "core/text.h"

struct s3_endpoint {
    bool tls;
    bool numeric; /* an IP address */
    unsigned port;
    char host[256];      /* in lower case; an IPv6 address has its brackets */
    char authority[264]; /* the Host header: without the port, if that is the scheme's own */
    char url[272];       /* how results and messages name it */
};

/* [SCHEME://]HOST[:PORT][/]. `tls` applies when there is no scheme. */
int s3_endpoint_parse(const char *text, bool tls, struct s3_endpoint *endpoint, struct error *err);

/* Whether the name stands for an address of this machine. */
bool s3_endpoint_is_local(const struct s3_endpoint *endpoint);
