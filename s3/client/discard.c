#include "s3/client/discard.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"

/* The next request needs a new connection, whose cost shows on shorter bodies or longer paths. */
#define LEAST_BYTES 30000000
#define MOST_ROUND_TRIP_US 2000
#define WAKE_BYTES (512 << 10) /* with no copy, waking up is most of the cost */

static uint64_t bytes_left(const struct s3_exchange *now)
{
    return now->span.length - now->received;
}

static void set_wake(int fd, uint64_t left)
{
    int bytes = left < WAKE_BYTES ? (int)left : WAKE_BYTES;
    setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
}

bool s3_discard_suits(const struct s3_call *call, int fd)
{
    const struct s3_exchange *now = &call->now;
    if (!now->received || now->received + LEAST_BYTES > now->span.length || now->encoded ||
        now->content_length != now->span.length || call->config->verify ||
        call->config->endpoints[now->endpoint].tls)
        return false;
    struct tcp_info path;
    socklen_t size = sizeof path;
    return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &path, &size) == 0 &&
           path.tcpi_rtt <= MOST_ROUND_TRIP_US;
}

int s3_discard_begin(const struct s3_call *call, int fd)
{
    /* libcurl may read from a connection, or shut it down, as it closes it. */
    AUTO_CLOSE int nothing = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int own = nothing < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (own < 0)
        return -1;
    if (dup3(nothing, fd, O_CLOEXEC) < 0) {
        close(own);
        return -1;
    }
    set_wake(own, bytes_left(&call->now));
    return own;
}

bool s3_discard(struct s3_call *call, int fd, CURLcode *result)
{
    struct s3_exchange *now = &call->now;
    size_t most = bytes_left(now) < (1U << 30) ? bytes_left(now) : 1U << 30;
    /* Not recv(): sanitizers take it to write to the buffer, and there is none. */
    long got = syscall(SYS_recvfrom, fd, NULL, most, MSG_TRUNC | MSG_DONTWAIT, NULL, NULL);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (got <= 0) {
        s3_call_fail(call, "the connection %s with %llu bytes still to come",
                     got < 0 ? "broke" : "closed", (unsigned long long)bytes_left(now));
        *result = CURLE_PARTIAL_FILE;
        return true;
    }
    now->received += (uint64_t)got;
    now->progress_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);
    if (bytes_left(now) < WAKE_BYTES)
        set_wake(fd, bytes_left(now));
    *result = CURLE_OK;
    return !bytes_left(now);
}
