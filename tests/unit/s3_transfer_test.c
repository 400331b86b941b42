/* Real transfers against a loopback server that answers badly. */
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/clock.h"
#include "s3/client/bucket.h"
#include "s3/client/purge.h"
#include "s3/load/worker.h"
#include "tests/unit/unit.h"

/* Long enough for the body to be taken from libcurl and dropped in the kernel. */
#define OBJECT_BYTES 34000000
#define WHOLE "HTTP/1.1 200 OK\r\nContent-Length: 34000000\r\n\r\n"
#define CHUNKED "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n206cc80\r\n"

struct server {
    const char *head;
    size_t body_bytes;
    const char *tail;
    bool resets;
    int listener;
};

static int listen_on_loopback(struct text *urls)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CU_ASSERT(fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, 8) == 0 &&
              getsockname(fd, (struct sockaddr *)&address, &size) == 0);
    text_printf(urls, "%s127.0.0.1:%u", urls->length ? "," : "", ntohs(address.sin_port));
    return fd;
}

static void configure(struct s3_config *config, const struct text *urls, double timeout)
{
    struct options options = {.s3 = {.workload = "get",
                                     .bucket = "test",
                                     .access_key = "a",
                                     .secret_key = "s",
                                     .endpoint = arena_text(text_string(urls)),
                                     .timeout = timeout}};
    numbers_add(&options.s3.obj_size, OBJECT_BYTES);
    struct error err;
    CU_ASSERT_EQUAL(s3_config_read(config, &options, &err), 0);
}

static void *answer_once(void *context)
{
    static const char zeros[1 << 16];
    const struct server *server = context;
    AUTO_CLOSE int fd = accept(server->listener, NULL, NULL);
    char request[4096];
    if (fd < 0 || read(fd, request, sizeof request) <= 0)
        return NULL;
    ssize_t sent = send(fd, server->head, strlen(server->head), MSG_NOSIGNAL);
    for (size_t left = server->body_bytes; left && sent > 0; left -= (size_t)sent)
        sent = send(fd, zeros, left < sizeof zeros ? left : sizeof zeros, MSG_NOSIGNAL);
    if (server->tail)
        send(fd, server->tail, strlen(server->tail), MSG_NOSIGNAL);
    struct linger reset = {.l_onoff = server->resets};
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    return NULL;
}

/* Runs one stream's untimed task to its end. A read-back finds one object. */
static struct s3_sums run_stream(const struct s3_config *config, enum s3_task task, enum s3_op op)
{
    struct s3_dataset dataset = s3_dataset_new(config, "run", 0);
    dataset.lanes[0].next = task == S3_READ_BACK;
    size_t endpoint = 0;
    struct s3_course course = {
        .schedule = {.dataset = &dataset,
                     .task = task,
                     .op = op,
                     .slots = 1,
                     .endpoints = &endpoint,
                     .endpoint_count = 1},
        .buffer_bytes = 16384,
        .connections_per_slot = 1,
        .start_ns = clock_now_ns(),
        .end_ns = UINT64_MAX,
    };
    s3_schedule_open(&course.schedule, 0);
    struct s3_worker worker = {0};
    struct error err;
    CU_ASSERT_FATAL(s3_worker_init(&worker, &course, 0, 1, &err) == 0 &&
                    s3_worker_start(&worker, &err) == 0);
    s3_worker_join(&worker);
    struct s3_sums total = s3_tally_total(worker.tally, op);
    s3_worker_free(&worker);
    return total;
}

/* One GET must count either in full, or as one error and no bytes. */
static void check_get(struct server server, bool succeeds)
{
    AUTO_TEXT struct text url = {0};
    struct s3_config config;
    server.listener = listen_on_loopback(&url);
    configure(&config, &url, 60);
    pthread_t thread;
    CU_ASSERT_EQUAL_FATAL(pthread_create(&thread, NULL, answer_once, &server), 0);
    struct s3_sums total = run_stream(&config, S3_READ_BACK, S3_GET);
    pthread_join(thread, NULL);
    ASSERT_NEAR(total.bytes, succeeds ? OBJECT_BYTES : 0, 0);
    ASSERT_NEAR(total.errors, !succeeds, 0);
    close(server.listener);
}

static void a_whole_body_counts(void)
{
    check_get((struct server){.head = WHOLE, .body_bytes = OBJECT_BYTES}, true);
    check_get((struct server){.head = CHUNKED, .body_bytes = OBJECT_BYTES, .tail = "\r\n0\r\n\r\n"},
              true);
}

static void a_body_that_is_cut_off_is_an_error(void)
{
    check_get((struct server){.head = WHOLE, .body_bytes = OBJECT_BYTES - 1}, false);
    check_get((struct server){.head = WHOLE, .body_bytes = OBJECT_BYTES / 2, .resets = true},
              false);
    check_get((struct server){.head = CHUNKED, .body_bytes = OBJECT_BYTES}, false);
    check_get((struct server){.head = "HTTP/1.1 200 OK\r\n\r\n", .body_bytes = OBJECT_BYTES - 1},
              false);
}

static void an_error_page_or_a_longer_body_is_an_error(void)
{
    check_get((struct server){.head = "HTTP/1.1 503 Busy\r\nContent-Length: 34000000\r\n\r\n",
                              .body_bytes = OBJECT_BYTES},
              false);
    check_get((struct server){.head = "HTTP/1.1 200 OK\r\nContent-Length: 34000001\r\n\r\n",
                              .body_bytes = OBJECT_BYTES + 1},
              false);
}

static void a_purge_does_not_wait_for_every_silent_endpoint(void)
{
    AUTO_TEXT struct text urls = {0};
    struct s3_config config;
    int listeners[8];
    for (size_t i = 0; i < COUNT_OF(listeners); i++)
        listeners[i] = listen_on_loopback(&urls);
    configure(&config, &urls, 0.1);
    struct s3_purge purge = {.config = &config, .folder = S3_RUN_MARK};
    struct error err;
    CU_ASSERT(s3_purge_objects(&purge, &err) < 0);
    ASSERT_CONTAINS(err.text, "no progress");
    for (size_t i = 0; i < COUNT_OF(listeners); i++) {
        struct pollfd called = {.fd = listeners[i], .events = POLLIN};
        CU_ASSERT(i < 4 || poll(&called, 1, 0) == 0);
        close(listeners[i]);
    }
}

/*
 * A server that takes its answers from a list, and repeats the last. Each is "STATUS BODY", or
 * HANG_UP, or TRICKLE. It keeps connections, one at a time.
 */
#define HANG_UP "hang up"
#define TRICKLE "trickle"

struct script {
    const char *const *answers;
    size_t requests;
    struct s3_config config;
    int listener;
    pthread_t thread;
};

/* False once the connection is done with. */
static bool play_answer(struct script *script, int fd)
{
    char head[4096] = "", piece[1 << 16];
    for (size_t length = 0; !text_ends(head, "\r\n\r\n"); length++)
        if (length + 1 == sizeof head || read(fd, head + length, 1) != 1)
            return false;
    const char *answer = *script->answers, *size = strcasestr(head, "content-length:");
    script->answers += script->answers[1] != NULL;
    script->requests++;
    if (text_equal(answer, HANG_UP))
        return false;
    size_t left = size ? strtoul(size + strlen("content-length:"), NULL, 10) : 0;
    for (ssize_t got = 0; left; left -= (size_t)got)
        if ((got = read(fd, piece, MIN(left, sizeof piece))) <= 0)
            return false;
    if (text_equal(answer, TRICKLE)) {
        for (const char *next = WHOLE; send(fd, next, strlen(next), MSG_NOSIGNAL) > 0; next = " ")
            clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
        return false;
    }
    const char *body = answer + strlen("200 ");
    AUTO_FREE char *reply =
        xasprintf("HTTP/1.1 %.3s X\r\nContent-Length: %zu\r\n\r\n%s", answer, strlen(body), body);
    return send(fd, reply, strlen(reply), MSG_NOSIGNAL) > 0;
}

static void *play(void *context)
{
    struct script *script = context;
    for (int fd; (fd = accept(script->listener, NULL, NULL)) >= 0; close(fd))
        while (play_answer(script, fd))
            continue;
    return NULL;
}

static void script_start(struct script *script, double timeout, const char *const *answers)
{
    AUTO_TEXT struct text url = {0};
    *script = (struct script){.answers = answers, .listener = listen_on_loopback(&url)};
    configure(&script->config, &url, timeout);
    CU_ASSERT_EQUAL_FATAL(pthread_create(&script->thread, NULL, play, script), 0);
}

#define SCRIPT_START(script, timeout, ...) \
    script_start(script, timeout, (const char *const[]){__VA_ARGS__, NULL})

/* Returns how many requests came. */
static size_t script_stop(struct script *script)
{
    shutdown(script->listener, SHUT_RDWR);
    pthread_join(script->thread, NULL);
    close(script->listener);
    return script->requests;
}

static const char *entry(const char *kind, const char *id)
{
    return arena_printf("<%s><Key>" S3_RUN_MARK "%s/0/0/0</Key><%s>1</%s></%s>", kind, s3_run_new(),
                        id, id, kind);
}

static void a_purge_waits_out_throttling(void)
{
    struct script script;
    struct error err;
    SCRIPT_START(
        &script, 60, "429 ",
        arena_printf("200 <ListBucketResult>%s</ListBucketResult>", entry("Contents", "X")), "429 ",
        "429 ", "200 <DeleteResult/>", "200 <ListBucketResult/>", "429 ",
        arena_printf("200 <ListMultipartUploadsResult>%s</ListMultipartUploadsResult>",
                     entry("Upload", "UploadId")),
        "429 ", "503 ", "204 ", "200 <ListMultipartUploadsResult/>");
    struct s3_purge purge = {.config = &script.config, .folder = S3_RUN_MARK};
    CU_ASSERT_EQUAL(s3_purge_objects(&purge, &err), 0);
    CU_ASSERT_EQUAL(s3_purge_uploads(&purge, &err), 0);
    CU_ASSERT(purge.done.objects == 1 && purge.done.uploads == 1);
    CU_ASSERT_EQUAL(script_stop(&script), 12);
}

static void throttling_that_does_not_end_is_named(void)
{
    struct script script;
    struct error err;
    bool exists = false;
    SCRIPT_START(&script, 2, "429 <html>Slow down</html>");
    CU_ASSERT(s3_bucket_find(&script.config, NULL, &exists, &err) < 0);
    ASSERT_CONTAINS(err.text, "HTTP 429: the server is throttling requests; wait until");
    size_t requests = script_stop(&script);
    CU_ASSERT(requests > 1 && requests < 20);
}

static void a_refusal_for_want_of_a_checksum_suggests_md5(void)
{
    struct script script;
    struct error err;
    SCRIPT_START(&script, 60,
                 "400 <Error><Code>InvalidRequest</Code><Message>Content-MD5 OR x-amz-checksum- "
                 "HTTP header is required for Put Object requests with Object Lock "
                 "parameters</Message></Error>");
    CU_ASSERT(s3_bucket_try(&script.config, NULL, "run", 0, &err) < 0);
    ASSERT_CONTAINS(err.text, "add --md5");
    script_stop(&script);
}

/* Uploads two objects, which are too large to be sent before a hang-up is noticed. */
static void check_fill(struct script *script, double errors, size_t requests)
{
    script->config.options.objects = 2;
    script->config.options.concurrent = 1;
    struct s3_sums total = run_stream(&script->config, S3_FILL, S3_PUT);
    ASSERT_NEAR(total.errors, errors, 0);
    ASSERT_NEAR(total.objects, 2, 0);
    CU_ASSERT_EQUAL(script_stop(script), requests);
}

static void the_upload_before_the_window_waits_out_throttling(void)
{
    struct script script;
    SCRIPT_START(&script, 60, "429 ", "200 ", "429 ", "200 ");
    check_fill(&script, 0, 4);
}

static void only_a_kept_connection_that_was_closed_is_tried_again(void)
{
    struct script script;
    SCRIPT_START(&script, 60, "200 ", HANG_UP, "200 ");
    check_fill(&script, 0, 3);
    SCRIPT_START(&script, 60, "200 ", HANG_UP, HANG_UP, "200 ");
    check_fill(&script, 1, 4);
    SCRIPT_START(&script, 60, HANG_UP, "200 ");
    check_fill(&script, 1, 3);
}

/* At this pace the answers would take four days. */
static void a_trickle_is_given_up(void)
{
    struct script script;
    struct error err;
    bool exists = false;
    SCRIPT_START(&script, 0.5, TRICKLE);
    ASSERT_NEAR(run_stream(&script.config, S3_READ_BACK, S3_GET).errors, 1, 0);
    CU_ASSERT(s3_bucket_find(&script.config, NULL, &exists, &err) < 0);
    ASSERT_CONTAINS(err.text, "--timeout");
    script_stop(&script);
}

static void what_a_refusal_leaves_is_counted(void)
{
    const char *version = entry("Version", "VersionId");
    const char *listing = arena_printf("200 <ListVersionsResult>%s%s%s</ListVersionsResult>",
                                       version, version, entry("DeleteMarker", "VersionId"));
    struct script script;
    struct error err;
    SCRIPT_START(&script, 60, listing,
                 "200 <DeleteResult><Error><Code>InvalidRequest</Code><Message>Object is WORM "
                 "protected and cannot be overwritten</Message></Error></DeleteResult>",
                 listing);
    script.config.versioned = true;
    struct s3_purge purge = {.config = &script.config, .folder = S3_RUN_MARK};
    CU_ASSERT(s3_purge_objects(&purge, &err) < 0);
    s3_purge_tell_left(&purge, &err);
    ASSERT_CONTAINS(err.text,
                    "test/hwceil-* still holds 2 versions (1 locked) and 1 delete marker;");
    script_stop(&script);
}

UNIT_MAIN(CASE(a_purge_waits_out_throttling), CASE(throttling_that_does_not_end_is_named),
          CASE(a_refusal_for_want_of_a_checksum_suggests_md5),
          CASE(the_upload_before_the_window_waits_out_throttling),
          CASE(only_a_kept_connection_that_was_closed_is_tried_again), CASE(a_trickle_is_given_up),
          CASE(what_a_refusal_leaves_is_counted), CASE(a_whole_body_counts),
          CASE(a_body_that_is_cut_off_is_an_error),
          CASE(an_error_page_or_a_longer_body_is_an_error),
          CASE(a_purge_does_not_wait_for_every_silent_endpoint))
