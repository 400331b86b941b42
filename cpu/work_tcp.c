/*
 * The least that the kernel spends on a byte of TCP. One thread holds both ends of a loopback
 * connection, so nobody has to be woken and the bytes stay in one core's cache.
 */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/alloc.h"
#include "cpu/work.h"

/* Loopback answers at once, unless a firewall drops its packets. */
static const struct timeval patience = {.tv_sec = 1};

struct connection {
    int listener, sender, receiver;
};

static int open_socket(void)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    if (fd < 0)
        return fd;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    /* Every kernel has Reno, and it does not pace. */
    setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
    return fd;
}

/* False, with errno set. */
static bool connect_to_self(struct connection *ends)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *any = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    ends->listener = open_socket();
    ends->sender = open_socket();
    if (ends->listener < 0 || ends->sender < 0 || bind(ends->listener, any, length) < 0 ||
        listen(ends->listener, 1) < 0 || getsockname(ends->listener, any, &length) < 0 ||
        connect(ends->sender, any, length) < 0)
        return false;
    ends->receiver = accept4(ends->listener, NULL, NULL, SOCK_CLOEXEC);
    return ends->receiver >= 0;
}

static int begin(struct bench *bench)
{
    struct connection *ends = bench->state = xcalloc(1, sizeof *ends);
    ends->receiver = -1;
    int rc = 0;
    if (!connect_to_self(ends))
        rc = error_system(&bench->error, errno, "cannot connect over loopback");
    if (ends->listener >= 0)
        close(ends->listener);
    return rc;
}

static ssize_t move(struct bench *bench)
{
    const struct connection *ends = bench->state;
    void *data = bench->buffer.data;
    ssize_t moved = send(ends->sender, data, WORK_STEP_BYTES, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (moved >= 0 || errno == EAGAIN)
        moved = recv(ends->receiver, data, WORK_STEP_BYTES, 0);
    if (moved > 0 || (moved < 0 && errno == EINTR))
        return moved > 0 ? moved : 0;
    return error_system(&bench->error, moved ? errno : EPIPE, "nothing moves over loopback");
}

static void end(void *state)
{
    struct connection *ends = state;
    if (ends->sender >= 0)
        close(ends->sender);
    if (ends->receiver >= 0)
        close(ends->receiver);
    free(ends);
}

const struct work work_tcp = {begin, move, end};
