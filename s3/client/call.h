/*
 * One signed HTTP exchange on a libcurl handle that is used again and again:
 *
 *     s3_call_begin; add to `request`; s3_call_send_* or s3_call_expect; s3_call_arm;
 *     (libcurl runs it); s3_call_end
 *
 * It connects to the endpoint and nowhere else: no proxy, no redirect, no other name.
 */
#pragma once

#include <curl/curl.h>

#include "s3/client/config.h"
#include "s3/client/content.h"
#include "s3/client/sign.h"
#include "s3/client/xml.h"

#define S3_FAILURE_BYTES 240
#define S3_THROTTLED 429       /* HTTP's "Too Many Requests" */
#define S3_PATIENCE_TIMEOUTS 3 /* how many times --timeout a slow server is borne with */

/* All that belongs to one exchange. */
struct s3_exchange {
    size_t endpoint;
    const struct text *document; /* what is sent, if it is XML */
    struct s3_span span;         /* else what is sent, or what is expected back */
    bool sends, expects;
    uint64_t sent, received;
    const struct s3_visitor *visitor;

    uint64_t first_byte_ns, progress_ns;
    uint64_t lap_ns, lap_bytes; /* when the pace was last checked, and what had moved by then */
    uint64_t throttled_ns;      /* when the server first turned this request away; else 0 */
    CURLcode result;
    long status;
    uint64_t content_length;
    time_t server_time;
    bool redialled;
    bool has_version;
    bool encoded; /* the body is in chunks */
    bool corrupt; /* the length or the bytes are not what was written */
    char etag[128], region[64];
    char failure[S3_FAILURE_BYTES]; /* empty after a success */
};

struct s3_call {
    const struct s3_config *config;
    CURL *easy;
    struct s3_signer signer;
    struct s3_request request;
    struct s3_exchange now;
    struct s3_answer answer;
    struct text body, url;
    struct curl_slist header_list[S3_MOST_HEADERS + 1], route;
    char route_text[300], curl_error[CURL_ERROR_SIZE];
};

/* The call must not move afterwards. `buffer_bytes` is the most to move in one system call. */
void s3_call_init(struct s3_call *call, const struct s3_config *config, size_t buffer_bytes);
void s3_call_free(struct s3_call *call);

/* `key` is NULL for a request to the bucket. */
void s3_call_begin(struct s3_call *call, size_t endpoint, const char *method, const char *key);
void s3_call_send_span(struct s3_call *call, struct s3_span span);
void s3_call_send_xml(struct s3_call *call, const struct text *document);
void s3_call_expect(struct s3_call *call, struct s3_span span);
void s3_call_arm(struct s3_call *call);

/* Judges the outcome. On failure it returns false, and `now.failure` says why. */
bool s3_call_end(struct s3_call *call, CURLcode result);
/* Records why it failed, unless there is a reason already. Returns false. */
bool s3_call_fail(struct s3_call *call, const char *format, ...) PRINTF_LIKE(2);
/* Fails an answer that is not the XML document `root`, such as a web server's page. */
bool s3_call_answered(struct s3_call *call, const char *root);

/*
 * In place of s3_call_end, these two may make the call ready to be run again as it is. The first
 * does if a kept connection was closed before any reply. The second does if the server has been
 * throttling the request for less than --timeout, and returns when to run it; else 0.
 */
bool s3_call_redial(struct s3_call *call, CURLcode result);
uint64_t s3_call_back_off(struct s3_call *call);

/* Whether nothing has moved for --timeout, or only a trickle for longer. If so, it has failed. */
bool s3_call_stalled(struct s3_call *call, uint64_t now_ns);
/* Whether the server may have all of a request that changes something. */
bool s3_call_may_take_effect(const struct s3_call *call);
