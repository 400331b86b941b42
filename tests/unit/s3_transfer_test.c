/* Real transfers against a loopback server that answers badly. */
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/clock.h"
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
                                     .endpoint = text_string(urls),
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

/* One GET must count either in full, or as one error and no bytes. */
static void check_get(struct server server, bool succeeds)
{
    AUTO_TEXT struct text url = {0};
    struct s3_config config;
    server.listener = listen_on_loopback(&url);
    configure(&config, &url, 60);
    struct s3_dataset dataset = s3_dataset_new(&config, "run", 0);
    dataset.lanes[0].next = 1;
    size_t endpoint = 0;
    struct s3_course course = {
        .schedule = {.dataset = &dataset,
                     .task = S3_READ_BACK,
                     .op = S3_GET,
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
    pthread_t thread;
    CU_ASSERT_EQUAL_FATAL(pthread_create(&thread, NULL, answer_once, &server), 0);
    CU_ASSERT_FATAL(s3_worker_init(&worker, &course, 0, 1, &err) == 0 &&
                    s3_worker_start(&worker, &err) == 0);
    s3_worker_join(&worker);
    pthread_join(thread, NULL);
    struct s3_sums total = s3_tally_total(worker.tally, S3_GET);
    ASSERT_NEAR(total.bytes, succeeds ? OBJECT_BYTES : 0, 0);
    ASSERT_NEAR(total.errors, !succeeds, 0);
    s3_worker_free(&worker);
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

UNIT_MAIN(CASE(a_whole_body_counts), CASE(a_body_that_is_cut_off_is_an_error),
          CASE(an_error_page_or_a_longer_body_is_an_error),
          CASE(a_purge_does_not_wait_for_every_silent_endpoint))
