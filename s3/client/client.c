#include "s3/client/client.h"

#include <sys/param.h>

#include "core/clock.h"
#include "core/units.h"

#define MOST_ATTEMPTS 16 /* in a row, however many endpoints there are */
#define STOP_CHECK_NS (100 * NS_PER_MS)

struct watched {
    struct s3_call *call;
    struct agent *agent;
    uint64_t start_ns;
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
        clock_now_ns() + clock_ns(S3_PATIENCE_TIMEOUTS * client->call.config->options.timeout);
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
    if (s3_call_stalled(watched->call, clock_now_ns()))
        return true;
    /* These requests and their answers are small, so even a steady flow must come to an end. */
    double allowed = S3_PATIENCE_TIMEOUTS * watched->call->config->options.timeout;
    if (clock_now_ns() < watched->start_ns + clock_ns(allowed))
        return false;
    return !s3_call_fail(watched->call, "only a trickle of bytes for %s (three times --timeout)",
                         units_duration(allowed).text);
}

/* False if the agent is stopped first. */
static bool wait_until(uint64_t resume_ns, struct agent *agent)
{
    while (clock_now_ns() < resume_ns) {
        if (agent && agent_stopping(agent))
            return false;
        clock_sleep_until(MIN(resume_ns, clock_now_ns() + STOP_CHECK_NS));
    }
    return true;
}

static CURLcode transfer_once(struct s3_call *call, struct agent *agent)
{
    struct watched watched = {call, agent, clock_now_ns()};
    curl_easy_setopt(call->easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(call->easy, CURLOPT_XFERINFODATA, &watched);
    curl_easy_setopt(call->easy, CURLOPT_NOPROGRESS, 0L);
    CURLcode result = curl_easy_perform(call->easy);
    curl_easy_setopt(call->easy, CURLOPT_NOPROGRESS, 1L);
    return result == CURLE_ABORTED_BY_CALLBACK ? CURLE_OPERATION_TIMEDOUT : result;
}

CURLcode s3_client_transfer(struct s3_call *call, struct agent *agent)
{
    for (;;) {
        CURLcode result = transfer_once(call, agent);
        if (s3_call_redial(call, result))
            continue;
        uint64_t resume_ns = s3_call_back_off(call);
        if (!resume_ns)
            return result;
        if (!wait_until(resume_ns, agent)) {
            s3_call_fail(call, "stopped");
            return CURLE_OPERATION_TIMEDOUT;
        }
    }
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
    bool passing = *now->failure &&
                   (now->result != CURLE_OK || now->status >= 500 || now->status == S3_THROTTLED);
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
