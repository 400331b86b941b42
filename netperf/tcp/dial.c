#include "netperf/tcp/dial.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/random.h"
#include "netperf/tcp/socket.h"

/* The kernel's default range for ports that nobody has asked for by number. */
#define FIRST_SOURCE_PORT 32768U
#define SOURCE_PORTS 28232U

static void fail(struct net_dial *dial, int errnum, const char *why)
{
    net_socket_abort(&dial->fd);
    dial->fd = error_code(errnum);
    snprintf(dial->error, sizeof dial->error, "%.199s", why);
}

static void fail_system(struct net_dial *dial, int errnum)
{
    struct error err;
    if (errnum == ECONNREFUSED)
        error_format(&err, 0, "the connection was refused");
    else if (errnum == EPROTO)
        error_format(&err, 0, "something other than hwceil answered");
    else if (errnum == EMFILE)
        error_format(&err, 0, "the limit on open files (ulimit -n) was reached");
    else
        error_format(&err, errnum, "the connection failed");
    fail(dial, errnum, err.text);
}

/*
 * Left alone, Linux gives every connection an even port, and a bond or a switch that hashes the low
 * bit then puts them all on one member. Consecutive ports vary all of the low bits.
 */
static int bind_source(int fd, union net_address source, unsigned *next_port)
{
    for (int tries = 0; tries <= 64; tries++) {
        unsigned port = FIRST_SOURCE_PORT + (*next_port + 2U * (unsigned)tries) % SOURCE_PORTS;
        net_address_set_port(&source, tries < 64 ? port : 0);
        if (bind(fd, &source.any, net_address_size(&source)) == 0) {
            *next_port += 2U * (unsigned)tries + 1;
            return 0;
        }
    }
    return -1;
}

static void begin(const struct net_dialer *dialer, struct net_dial *dial, unsigned *next_port)
{
    union net_address source = dialer->source;
    if (source.any.sa_family != dial->address.any.sa_family) {
        memset(&source, 0, sizeof source);
        source.any.sa_family = dial->address.any.sa_family;
    }
    struct error err;
    dial->error[0] = '\0';
    dial->fd = socket(source.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (dial->fd >= 0 && net_socket_set_congestion(dial->fd, dialer->congestion, &err) < 0)
        fail(dial, EINVAL, err.text);
    else if (dial->fd < 0 || net_socket_set(dial->fd, IPPROTO_TCP, TCP_NODELAY, 1) < 0 ||
             bind_source(dial->fd, source, next_port) < 0 ||
             (connect(dial->fd, &dial->address.any, net_address_size(&dial->address)) < 0 &&
              errno != EINPROGRESS))
        fail_system(dial, errno);
}

static void greet(const struct net_dialer *dialer, struct net_dial *dial)
{
    int errnum = 0;
    socklen_t size = sizeof errnum;
    getsockopt(dial->fd, SOL_SOCKET, SO_ERROR, &errnum, &size);
    if (!errnum)
        errnum = -net_greeting_send(dial->fd, &dial->greeting, dialer->token);
    if (errnum)
        fail_system(dial, errnum);
}

/* True once the answer is whole, or will never be. */
static bool hear(struct net_dial *dial, struct net_frame *frame)
{
    int whole = net_frame_read(dial->fd, frame);
    if (whole == 0)
        return false;
    char version[NET_VERSION_BYTES] = "";
    int answer = whole < 0 ? whole : net_answer_parse(frame, version);
    if (answer < 0) {
        fail_system(dial, -answer);
    } else if (answer == NET_WRONG_VERSION) {
        AUTO_FREE char *why =
            xasprintf("it runs hwceil %s, and this host runs %s", version, hwceil_version());
        fail(dial, EPROTONOSUPPORT, why);
    } else if (answer == NET_WRONG_TOKEN) {
        fail(dial, EKEYREJECTED, "it refused the token");
    } else if (answer == NET_WRONG_HOST) {
        fail(dial, EREMCHG, "another host of this run answered at that address");
    } else if (answer == NET_BUSY) {
        fail(dial, EBUSY, "it is busy with another test");
    }
    return true;
}

void net_dial_all(const struct net_dialer *dialer, struct net_dial *dials, size_t count)
{
    AUTO_FREE struct pollfd *polls = xcalloc(count + 1, sizeof *polls);
    AUTO_FREE struct net_frame *frames = xcalloc(count + 1, sizeof *frames);
    unsigned next_port = (unsigned)(random_seed() % SOURCE_PORTS);
    size_t waiting = 0;
    for (size_t i = 0; i < count; i++) {
        begin(dialer, &dials[i], &next_port);
        polls[i] = (struct pollfd){.fd = dials[i].fd, .events = POLLOUT};
        waiting += dials[i].fd >= 0;
    }
    uint64_t deadline_ns = clock_now_ns() + clock_ns(NET_DIAL_SECONDS);
    while (waiting && clock_now_ns() < deadline_ns && !agent_stopping(dialer->agent)) {
        if (poll(polls, count, 100) <= 0)
            continue;
        for (size_t i = 0; i < count; i++) {
            if (polls[i].fd < 0 || !polls[i].revents)
                continue;
            bool answered = polls[i].events == POLLIN && hear(&dials[i], &frames[i]);
            if (polls[i].events == POLLOUT)
                greet(dialer, &dials[i]);
            polls[i].events = POLLIN;
            if (answered || dials[i].fd < 0) {
                polls[i].fd = -1;
                waiting--;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (polls[i].fd >= 0 && polls[i].events == POLLOUT)
            fail(&dials[i], ETIMEDOUT, "the connection timed out");
        else if (polls[i].fd >= 0)
            fail(&dials[i], ENOMSG, "it took the connection, but said nothing");
    }
}
