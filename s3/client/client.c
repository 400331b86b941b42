#include "s3/client/client.h"

#include "core/clock.h"

#define MOST_ATTEMPTS 16 /* in a row, however many endpoints there are */
#define PATIENCE_TIMEOUTS 3

struct watched {
    struct s3_call *call;
    struct agent *agent;
};

void s3_client_init(struct s3_client *client, const struct s3_config *config, struct agent *agent)
{
    *client = (struct s3_client){.agent = agent};
    s3_call_init(&client->call, config, S3_CLIENT_BUFFER_BYTES);
    s3_client_renew_patience(client);
}

void s3_client_renew_patience(struct s3_client *client)
{
    client->give_up_ns =
        clock_now_ns() + clock_ns(PATIENCE_TIMEOUTS * client->call.config->options.timeout);
}

bool s3_client_has_patience(const struct s3_client *client)
{
    return clock_now_ns() < client->give_up_ns;
}

void s3_client_free(struct s3_client *client)
{
    s3_call_free(&client->call);
}

static int on_progress(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    const struct watched *watched = context;
    if (watched->agent && agent_stopping(watched->agent))
        return !s3_call_fail(watched->call, "stopped");
    return s3_call_stalled(watched->call, clock_now_ns());
}

CURLcode s3_client_transfer(struct s3_call *call, struct agent *agent)
{
    struct watched watched = {call, agent};
    curl_easy_setopt(call->easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(call->easy, CURLOPT_XFERINFODATA, &watched);
    curl_easy_setopt(call->easy, CURLOPT_NOPROGRESS, 0L);
    CURLcode result = curl_easy_perform(call->easy);
    curl_easy_setopt(call->easy, CURLOPT_NOPROGRESS, 1L);
    return result == CURLE_ABORTED_BY_CALLBACK ? CURLE_OPERATION_TIMEDOUT : result;
}

struct s3_request *s3_client_begin(struct s3_client *client, const char *method, const char *key)
{
    s3_call_begin(&client->call, client->endpoint, method, key);
    return &client->call.request;
}

bool s3_client_send(struct s3_client *client, const char *root)
{
    struct s3_call *call = &client->call;
    s3_call_arm(call);
    return s3_call_end(call, s3_client_transfer(call, client->agent)) &&
           (!root || s3_call_answered(call, root));
}

bool s3_client_again(struct s3_client *client)
{
    const struct s3_exchange *now = &client->call.now;
    size_t endpoints = client->call.config->endpoint_count;
    bool passing = *now->failure && (now->result != CURLE_OK || now->status >= 500);
    /* Silence has cost a whole timeout already, so no endpoint gets a second turn at it. */
    size_t attempts = now->result == CURLE_OPERATION_TIMEDOUT ? endpoints : endpoints + 3;
    if (!passing || ++client->failures >= attempts || client->failures >= MOST_ATTEMPTS ||
        !s3_client_has_patience(client) || (client->agent && agent_stopping(client->agent))) {
        client->failures = 0;
        return false;
    }
    client->endpoint = (client->endpoint + 1) % endpoints;
    if (client->failures >= endpoints)
        clock_sleep_until(clock_now_ns() + 300 * NS_PER_MS);
    return true;
}
