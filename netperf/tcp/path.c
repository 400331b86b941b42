#include "netperf/tcp/path.h"

#include <assert.h>
#include <poll.h>

#include "core/clock.h"
#include "netperf/tcp/socket.h"

/*
 * One packet of each size is sent, smallest first, until one goes unanswered or TCP's own size is
 * reached. A bulk transfer cannot tell this: segmentation offload hides packet sizes, and a black
 * hole only stalls it. The sizes are those of common links and tunnels.
 */
static const unsigned sizes[] = {576,  1280, 1400, 1420, 1450, 1476, 1492, 1500, 1550, 1600, 2044,
                                 3000, 4092, 4470, 6000, 8000, 8192, 8900, 8950, 9000, 9216, 65536};

/* Time for three retransmissions, and less than the kernel's own black-hole detection takes. */
#define ANSWER_NS (2 * NS_PER_SECOND)

/* A block or a black hole shows the same fault each time. Heavy loss strikes at random. */
#define MOST_TRIES 4

struct climb {
    unsigned passed_mtu, trying_mtu;
    uint64_t deadline_ns;
    bool done;
};

static unsigned full_mtu(int fd)
{
    struct net_tcp_state state = net_socket_state(fd);
    return state.segment_bytes + state.header_bytes;
}

ssize_t net_path_ask(int fd, size_t bytes)
{
    static const char zeros[65536];
    assert(bytes <= sizeof zeros);
    struct iovec parts[] = {{(void *)zeros, bytes ? bytes - 1 : 0}, {"!", 1}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR);
}

/* Sends the next size. False when there is none, or the connection has failed. */
static bool climb_on(int fd, struct climb *climb)
{
    unsigned full = full_mtu(fd);
    size_t next = 0;
    while (next < COUNT_OF(sizes) && sizes[next] <= climb->passed_mtu)
        next++;
    climb->done = climb->passed_mtu >= full || next == COUNT_OF(sizes);
    if (climb->done)
        return false;
    climb->trying_mtu = sizes[next] < full ? sizes[next] : full;
    climb->deadline_ns = clock_now_ns() + ANSWER_NS;
    unsigned payload = climb->trying_mtu - net_socket_state(fd).header_bytes;
    ssize_t sent = net_path_ask(fd, payload);
    /* A packet larger than the send buffer says nothing about the path. */
    climb->done = sent >= 0 && (size_t)sent < payload;
    return sent >= 0 && !climb->done;
}

static void climb_all(struct agent *agent, const struct net_dial *dials, struct climb *climbs,
                      size_t count)
{
    AUTO_FREE struct pollfd *polls = xcalloc(count + 1, sizeof *polls);
    size_t waiting = 0;
    for (size_t i = 0; i < count; i++) {
        bool going = dials[i].fd >= 0 && climb_on(dials[i].fd, &climbs[i]);
        polls[i] = (struct pollfd){.fd = going ? dials[i].fd : -1, .events = POLLIN};
        waiting += going;
    }
    while (waiting && !agent_stopping(agent)) {
        uint64_t asked_ns = clock_now_ns();
        if (poll(polls, count, 100) < 0)
            continue;
        for (size_t i = 0; i < count; i++) {
            if (polls[i].fd < 0 || (!polls[i].revents && asked_ns < climbs[i].deadline_ns))
                continue;
            char answer;
            bool passed = recv(polls[i].fd, &answer, 1, MSG_DONTWAIT) == 1;
            if (passed)
                climbs[i].passed_mtu = climbs[i].trying_mtu;
            if (!passed || !climb_on(polls[i].fd, &climbs[i])) {
                polls[i].fd = -1;
                waiting--;
            }
        }
    }
}

static struct net_path_outcome describe(const struct net_dial *dial, const struct climb *climb)
{
    if (dial->fd < 0)
        return (struct net_path_outcome){.path.error = arena_text(dial->error),
                                         .errnum = (uint64_t)-dial->fd};
    if (!climb->done && !climb->passed_mtu)
        return (struct net_path_outcome){.path.error = "it answered, then fell silent",
                                         .errnum = ENOMSG};
    struct net_path path = {.path_mtu = full_mtu(dial->fd)};
    SET(&path, rtt_ns, (double)net_socket_state(dial->fd).min_rtt_ns);
    if (!climb->done) {
        path.lost_mtu = path.path_mtu;
        path.path_mtu = climb->passed_mtu;
    }
    return (struct net_path_outcome){.path = path};
}

static struct net_path_outcome_list probe_once(const struct net_dialer *dialer,
                                               struct net_dial *dials, size_t count)
{
    AUTO_FREE struct climb *climbs = xcalloc(count + 1, sizeof *climbs);
    net_dial_all(dialer, dials, count);
    climb_all(dialer->agent, dials, climbs, count);
    struct net_path_outcome_list outcomes = {0};
    for (size_t i = 0; i < count; i++) {
        *APPEND(outcomes) = describe(&dials[i], &climbs[i]);
        net_socket_abort(&dials[i].fd);
    }
    return outcomes;
}

static bool is_faulty(const struct net_path *path)
{
    return path->error || path->lost_mtu;
}

struct net_path_outcome_list net_path_probe(const struct net_dialer *dialer, struct net_dial *dials,
                                            size_t count)
{
    struct net_path_outcome_list outcomes = probe_once(dialer, dials, count);
    AUTO_FREE struct net_dial *again = xcalloc(count + 1, sizeof *again);
    AUTO_FREE bool *repeated = xcalloc(count + 1, sizeof *repeated);
    for (int tries = 1; tries < MOST_TRIES; tries++) {
        AUTO_FREE size_t *places = xcalloc(count + 1, sizeof *places);
        size_t doubtful = 0;
        EACH(outcome, outcomes) {
            if (is_faulty(&outcome->path) && !repeated[outcome_index]) {
                again[doubtful] = dials[outcome_index];
                places[doubtful++] = outcome_index;
            }
        }
        struct net_path_outcome_list fresh = probe_once(dialer, again, doubtful);
        EACH(outcome, fresh) {
            struct net_path_outcome *before = outcomes.items[places[outcome_index]];
            repeated[places[outcome_index]] = outcome->errnum == before->errnum &&
                                              outcome->path.path_mtu == before->path.path_mtu;
            *before = *outcome;
        }
    }
    return outcomes;
}
