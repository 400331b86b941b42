#include "s3/client/call.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "core/clock.h"
#include "core/random.h"
#include "core/units.h"

#define MOST_ANSWER_BYTES (16U << 20) /* a page of 5,000 keys of 1 KiB is under half of this */
#define SHORTEST_SECRET 8             /* anything shorter would match ordinary words */
#define UNSENT_BYTES (256 << 10)
/* Bytes a second. The most streams that a generator has, sharing 100 Mbit/s, get three times it. */
#define TRICKLE_RATE 1000
#define LEAST_PAUSE_NS (50 * NS_PER_MS)
#define MOST_PAUSE_NS (2 * NS_PER_SECOND)
#define SIGNATURE_SECONDS 600 /* S3 takes a signature for 15 minutes */

static bool succeeded(long status)
{
    return status >= 200 && status < 300;
}

static size_t on_upload(char *buffer, size_t size, size_t count, void *context)
{
    struct s3_exchange *now = &((struct s3_call *)context)->now;
    size_t length = size * count;
    if (length > now->span.length - now->sent)
        length = now->span.length - now->sent;
    if (now->document)
        memcpy(buffer, text_string(now->document) + now->sent, length);
    else
        s3_content_fill(now->span.identity, now->span.offset + now->sent, buffer, length);
    now->sent += length;
    now->progress_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);
    return length;
}

/* libcurl starts again when a kept connection turns out to have been closed. */
static int on_seek(void *context, curl_off_t offset, int origin)
{
    if (origin != SEEK_SET || offset != 0)
        return CURL_SEEKFUNC_CANTSEEK;
    ((struct s3_call *)context)->now.sent = 0;
    return CURL_SEEKFUNC_OK;
}

static size_t on_download(char *bytes, size_t size, size_t count, void *context)
{
    struct s3_call *call = context;
    struct s3_exchange *now = &call->now;
    size_t length = size * count;
    now->progress_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);
    if (!now->expects || !succeeded(now->status)) {
        if (call->body.length + length > MOST_ANSWER_BYTES)
            return s3_call_fail(call, "the answer is longer than 16 MiB");
        text_add_bytes(&call->body, bytes, length);
        return length;
    }
    if (!now->received)
        now->first_byte_ns = clock_now_ns();
    uint64_t offset = now->span.offset + now->received;
    now->received += length;
    if (now->received > now->span.length) {
        now->corrupt = true;
        return s3_call_fail(call, "more bytes came back than were asked for");
    }
    if (call->config->verify && !s3_content_matches(now->span.identity, offset, bytes, length)) {
        now->corrupt = true;
        return s3_call_fail(call, "what came back differs from what was written, near byte %llu",
                            (unsigned long long)offset);
    }
    return length;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
    struct s3_exchange *now = &((struct s3_call *)context)->now;
    size_t length = size * count;
    char line[256] = "";
    memcpy(line, bytes, length < sizeof line ? length : sizeof line - 1);
    now->progress_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);
    char *value = line + strcspn(line, ": ");
    if (!*value)
        return length;
    *value = '\0';
    value = text_trim(value + 1);
    if (text_starts(line, "HTTP/")) {
        now->status = strtol(value, NULL, 10);
        now->first_byte_ns = clock_now_ns();
    } else if (strcasecmp(line, "content-length") == 0) {
        now->content_length = strtoull(value, NULL, 10);
    } else if (strcasecmp(line, "transfer-encoding") == 0) {
        now->encoded = true;
    } else if (strcasecmp(line, "etag") == 0) {
        snprintf(now->etag, sizeof now->etag, "%s", value);
    } else if (strcasecmp(line, "x-amz-bucket-region") == 0) {
        snprintf(now->region, sizeof now->region, "%s", value);
    } else if (strcasecmp(line, "x-amz-version-id") == 0) {
        now->has_version = true;
    } else if (strcasecmp(line, "date") == 0) {
        time_t when = curl_getdate(value, NULL);
        now->server_time = when > 0 ? when : 0;
    }
    return length;
}

/*
 * The kernel holds little that is unsent, so that progress is the server's and not a buffer's.
 * Closing resets the connection, so that a transfer we cut off cannot arrive afterwards.
 */
static int on_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)context, (void)purpose;
    struct linger reset = {.l_onoff = 1};
    int unsent_bytes = UNSENT_BYTES;
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent_bytes, sizeof unsent_bytes);
    return CURL_SOCKOPT_OK;
}

static void set_trust(CURL *easy, const struct s3_config *config)
{
    if (config->options.insecure) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    } else if (config->ca_path) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, config->ca_path);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
#if LIBCURL_VERSION_NUM >= 0x075700
    /* With a folder as well as a file, libcurl would parse the file for every connection. */
    char *bundle = NULL;
    if (curl_easy_getinfo(easy, CURLINFO_CAINFO, &bundle) == CURLE_OK && bundle)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
#endif
}

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

void s3_call_init(struct s3_call *call, const struct s3_config *config, size_t buffer_bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    *call = (struct s3_call){
        .config = config,
        .easy = curl_easy_init(),
        .signer = {.access_key = config->options.access_key,
                   .secret_key = config->options.secret_key,
                   .region = config->region},
    };
    CURL *easy = call->easy;
    AUTO_FREE char *agent = xasprintf("hwceil/%s", hwceil_version());
    curl_easy_setopt(easy, CURLOPT_USERAGENT, agent);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 0L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)config->options.disable_http_keepalive);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, 10000L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)buffer_bytes);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)buffer_bytes);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->curl_error);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_upload);
    curl_easy_setopt(easy, CURLOPT_READDATA, call);
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_seek);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, call);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_download);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, call);
    set_trust(easy, config);
}

void s3_call_free(struct s3_call *call)
{
    curl_easy_cleanup(call->easy);
    s3_signer_free(&call->signer);
    s3_request_free(&call->request);
    text_free(&call->body);
    text_free(&call->url);
}

void s3_call_begin(struct s3_call *call, size_t endpoint, const char *method, const char *key)
{
    const struct s3_config *config = call->config;
    const struct s3_endpoint *server = &config->endpoints[endpoint];
    call->now = (struct s3_exchange){.endpoint = endpoint};
    *call->curl_error = '\0';
    text_drop(&call->body, call->body.length);
    s3_request_start(&call->request, method);
    if (!config->virtual_host)
        s3_request_path(&call->request, config->options.bucket);
    if (key || config->virtual_host)
        s3_request_path(&call->request, key ? key : "");

    char host[400];
    snprintf(host, sizeof host, "%s%s%s", config->virtual_host ? config->options.bucket : "",
             config->virtual_host ? "." : "", server->authority);
    s3_request_header(&call->request, "host", host);
    if (config->options.session_token)
        s3_request_header(&call->request, "x-amz-security-token", config->options.session_token);
    text_drop(&call->url, call->url.length);
    text_add(&call->url, server->tls ? "https://" : "http://");
    text_add(&call->url, host);
    if (config->virtual_host) {
        snprintf(call->route_text, sizeof call->route_text, "::%s:%u", server->host, server->port);
        call->route = (struct curl_slist){.data = call->route_text};
        curl_easy_setopt(call->easy, CURLOPT_CONNECT_TO, &call->route);
    }
}

void s3_call_send_span(struct s3_call *call, struct s3_span span)
{
    call->now.sends = true;
    call->now.span = span;
}

void s3_call_send_xml(struct s3_call *call, const struct text *document)
{
    s3_call_send_span(call, (struct s3_span){.length = document->length});
    call->now.document = document;
}

void s3_call_expect(struct s3_call *call, struct s3_span span)
{
    call->now.expects = true;
    call->now.span = span;
}

static void digest_upload(struct s3_call *call, const EVP_MD *kind, unsigned char *digest)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    char piece[16384];
    if (context && EVP_DigestInit_ex(context, kind, NULL)) {
        for (size_t length; (length = on_upload(piece, 1, sizeof piece, call));)
            EVP_DigestUpdate(context, piece, length);
        EVP_DigestFinal_ex(context, digest, NULL);
    }
    EVP_MD_CTX_free(context);
    call->now.sent = 0;
}

static void sign(struct s3_call *call)
{
    const struct s3_config *config = call->config;
    const struct s3_exchange *now = &call->now;
    unsigned char digest[EVP_MAX_MD_SIZE] = {0};
    if (now->sends && (now->document || config->options.md5)) {
        char encoded[32];
        digest_upload(call, EVP_md5(), digest);
        EVP_EncodeBlock((unsigned char *)encoded, digest, 16);
        s3_request_header(&call->request, "content-md5", encoded);
    }
    const char *payload = now->sends ? S3_UNSIGNED_PAYLOAD : S3_EMPTY_SHA256;
    char hex[65];
    if (now->sends && (now->document || config->options.sign_payload)) {
        digest_upload(call, EVP_sha256(), digest);
        s3_hex_digest(digest, hex);
        payload = hex;
    }
    s3_sign(&call->signer, &call->request, payload, time(NULL));
}

void s3_call_arm(struct s3_call *call)
{
    static char no_expect[] = "Expect:"; /* waiting for "100 Continue" costs a round trip */
    struct s3_request *request = &call->request;
    sign(call);
    struct curl_slist *node = call->header_list;
    for (size_t i = 0; i < request->header_count; i++, node++)
        *node = (struct curl_slist){request->headers.data + request->header_at[i], node + 1};
    *node = (struct curl_slist){.data = no_expect};
    text_add(&call->url, text_string(&request->path));
    text_add(&call->url, request->query.length ? "?" : "");
    text_add(&call->url, text_string(&request->query));

    CURL *easy = call->easy;
    curl_easy_setopt(easy, CURLOPT_URL, call->url.data);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, call->header_list);
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L); /* undoes the two below */
    if (text_equal(request->method, "HEAD"))
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    if (*request->method == 'P') { /* PUT and POST state a length even when it is 0 */
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)call->now.span.length);
    }
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 0L);
    call->now.lap_ns = call->now.progress_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);
}

/* Forgets the answer and keeps the signed request, which will be run at `start_ns`. */
static void rewind_call(struct s3_call *call, uint64_t start_ns)
{
    const struct s3_exchange *was = &call->now;
    call->now = (struct s3_exchange){.endpoint = was->endpoint,
                                     .document = was->document,
                                     .span = was->span,
                                     .sends = was->sends,
                                     .expects = was->expects,
                                     .visitor = was->visitor,
                                     .throttled_ns = was->throttled_ns,
                                     .progress_ns = start_ns,
                                     .lap_ns = start_ns};
    *call->curl_error = '\0';
    text_drop(&call->body, call->body.length);
}

/* libcurl does this itself only at times: not when it is a send that fails, as in most uploads. */
bool s3_call_redial(struct s3_call *call, CURLcode result)
{
    bool closed =
        result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR || result == CURLE_GOT_NOTHING;
    if (!closed || call->now.status || call->now.redialled || *call->now.failure)
        return false;
    long new_connections = 0;
    curl_easy_getinfo(call->easy, CURLINFO_NUM_CONNECTS, &new_connections);
    if (new_connections)
        return false;
    rewind_call(call, clock_now_ns());
    call->now.redialled = true;
    curl_easy_setopt(call->easy, CURLOPT_FRESH_CONNECT, 1L);
    return true;
}

uint64_t s3_call_back_off(struct s3_call *call)
{
    if (call->now.status != S3_THROTTLED)
        return 0;
    uint64_t now_ns = clock_now_ns(), random = now_ns;
    if (!call->now.throttled_ns)
        call->now.throttled_ns = now_ns;
    uint64_t waited_ns = now_ns - call->now.throttled_ns;
    uint64_t allowed_ns = clock_ns(MIN(call->config->options.timeout, SIGNATURE_SECONDS));
    if (waited_ns >= allowed_ns)
        return 0;
    /* Pauses grow with the wait, and differ, so that streams do not all come back together. */
    uint64_t pause_ns = MIN(LEAST_PAUSE_NS + waited_ns, MOST_PAUSE_NS);
    pause_ns -= random_below(&random, pause_ns / 2);
    uint64_t resume_ns = now_ns + MIN(pause_ns, allowed_ns - waited_ns);
    rewind_call(call, resume_ns);
    return resume_ns;
}

/* A server may quote what it was sent, and a long message is cut, perhaps inside the secret. */
static void blot_out(char *text, const char *secret)
{
    size_t length = secret ? strlen(secret) : 0;
    for (size_t left = strlen(text); length >= SHORTEST_SECRET && left >= SHORTEST_SECRET;
         left--, text++) {
        size_t shown = left < length ? left : length;
        if (memcmp(text, secret, shown) == 0)
            memset(text, '*', shown);
    }
}

bool s3_call_fail(struct s3_call *call, const char *format, ...)
{
    if (*call->now.failure)
        return false;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *reason = xvasprintf(format, args);
    va_end(args);
    const struct s3_config *config = call->config;
    const char *secrets[] = {config->options.secret_key, config->options.session_token,
                             config->options.access_key, config->sse_key};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        blot_out(reason, secrets[i]);
    snprintf(call->now.failure, sizeof call->now.failure, "%s", reason);
    text_make_printable(call->now.failure);
    return false;
}

static bool fail_transport(struct s3_call *call)
{
    long errnum = 0;
    char words[128];
    curl_easy_getinfo(call->easy, CURLINFO_OS_ERRNO, &errnum);
    if (call->now.result == CURLE_COULDNT_CONNECT && errnum)
        return s3_call_fail(call, "cannot connect: %s",
                            strerror_r((int)errnum, words, sizeof words));
    return s3_call_fail(
        call, "%s", *call->curl_error ? call->curl_error : curl_easy_strerror(call->now.result));
}

bool s3_call_end(struct s3_call *call, CURLcode result)
{
    struct s3_exchange *now = &call->now;
    struct s3_answer *answer = &call->answer;
    now->result = result;
    bool fine = result == CURLE_OK && succeeded(now->status);
    if (!s3_xml_parse(call->body.data, call->body.length, fine ? now->visitor : NULL, answer))
        *answer->root = '\0';
    if (now->status == S3_THROTTLED)
        return s3_call_fail(call, "HTTP %d%s%s: the server is throttling requests", S3_THROTTLED,
                            *answer->code ? " " : "", answer->code);
    /* An error may also come under "200 OK". */
    if (text_equal(answer->root, "Error") || (fine && answer->failures))
        return s3_call_fail(call, "HTTP %ld %s: %s", now->status, answer->code, answer->message);
    if (now->status >= 300)
        return s3_call_fail(call, "HTTP %ld", now->status);
    if (!fine || *now->failure)
        return fail_transport(call);
    if (now->sends && now->sent < now->span.length)
        return s3_call_fail(call, "the server answered before it had the whole upload");
    if (now->expects && now->received != now->span.length) {
        now->corrupt = true;
        return s3_call_fail(call, "%llu bytes came back in place of %llu",
                            (unsigned long long)now->received,
                            (unsigned long long)now->span.length);
    }
    return true;
}

bool s3_call_answered(struct s3_call *call, const char *root)
{
    return text_equal(call->answer.root, root) ||
           s3_call_fail(call, "the answer is not S3's %s", root);
}

static bool trickles(struct s3_call *call, uint64_t now_ns)
{
    struct s3_exchange *now = &call->now;
    double lap_seconds = S3_PATIENCE_TIMEOUTS * call->config->options.timeout;
    if (now_ns < now->lap_ns + clock_ns(lap_seconds))
        return false;
    uint64_t moved = now->sent + now->received + call->body.length;
    if ((double)moved < (double)now->lap_bytes + TRICKLE_RATE * lap_seconds)
        return !s3_call_fail(call, "only a trickle of bytes for %s (three times --timeout)",
                             units_duration(lap_seconds).text);
    now->lap_ns = now_ns;
    now->lap_bytes = moved;
    return false;
}

bool s3_call_stalled(struct s3_call *call, uint64_t now_ns)
{
    double timeout = call->config->options.timeout;
    if (now_ns < call->now.progress_ns + clock_ns(timeout))
        return trickles(call, now_ns);
    s3_call_fail(call, "no progress for %s (--timeout)", units_duration(timeout).text);
    return true;
}

bool s3_call_may_take_effect(const struct s3_call *call)
{
    const char *method = call->request.method;
    return !text_equal(method, "GET") && !text_equal(method, "HEAD") &&
           call->now.sent == call->now.span.length;
}
