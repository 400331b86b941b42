/* Requests made one at a time, outside any timed window. */
#pragma once

#include "measure/probe.h"
#include "s3/client/call.h"

#define S3_CLIENT_BUFFER_BYTES 65536

struct s3_client {
    struct s3_call call;
    struct agent *agent; /* whose stop ends a request; may be NULL */
    size_t endpoint;
    unsigned failures;   /* in a row */
    uint64_t give_up_ns; /* after this, nothing is tried again */
};

#define AUTO_S3_CLIENT __attribute__((cleanup(s3_client_free)))

void s3_client_init(struct s3_client *client, const struct s3_config *config, struct agent *agent);
void s3_client_free(struct s3_client *client);

/*
 * A client's patience is three times --timeout, however many endpoints there are. A long job
 * renews it whenever it has got further.
 */
void s3_client_renew_patience(struct s3_client *client);
bool s3_client_has_patience(const struct s3_client *client);

/* Runs an armed call to its end, to --timeout, or to the agent's stop. It waits out a 429. */
CURLcode s3_client_transfer(struct s3_call *call, struct agent *agent);

/* Begins a request at the present endpoint, and returns it for its parameters. */
struct s3_request *s3_client_begin(struct s3_client *client, const char *method, const char *key);

/* Arms, runs and judges that request. `root` is the XML that must come back, or NULL. */
bool s3_client_send(struct s3_client *client, const char *root);

/* After each request: whether it failed in a way that the next endpoint, now chosen, might not. */
bool s3_client_again(struct s3_client *client);
