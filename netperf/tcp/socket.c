#include "netperf/tcp/socket.h"

#include <limits.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "netperf/tcp/address.h"

/* Ethernet's with a VLAN tag and a checksum, IPv6's, and TCP's with a timestamp. */
#define MOST_HEADER_BYTES (22 + 40 + 32)

struct net_tcp_state net_socket_state(int fd)
{
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
    unsigned ip_bytes = net_address_local(fd).any.sa_family == AF_INET6 ? 40 : 20;
    /* Some adapters join segments without saying how many, so their count alone can be too low. */
    uint64_t in_segments = (uint64_t)info.tcpi_data_segs_in * info.tcpi_advmss;
    uint64_t arrived =
        in_segments > info.tcpi_bytes_received ? in_segments : info.tcpi_bytes_received;
    /* The receiver reports each segment that it got twice. One still on its way is not known yet.
     */
    uint64_t needless = (uint64_t)info.tcpi_dsack_dups + info.tcpi_retrans;
    uint64_t beyond_acked = (uint64_t)info.tcpi_unacked + info.tcpi_total_retrans;
    return (struct net_tcp_state){
        .arrived_bytes = arrived,
        .lost = info.tcpi_total_retrans > needless ? info.tcpi_total_retrans - needless : 0,
        .unacknowledged = info.tcpi_unacked,
        .wire_sent_bytes = info.tcpi_bytes_acked + beyond_acked * info.tcpi_snd_mss +
                           (uint64_t)info.tcpi_segs_out * MOST_HEADER_BYTES,
        .wire_received_bytes = arrived + (uint64_t)info.tcpi_segs_in * MOST_HEADER_BYTES,
        .received_bytes = info.tcpi_bytes_received,
        .acknowledged_bytes = info.tcpi_bytes_acked,
        .quiet_ns = info.tcpi_last_data_recv * NS_PER_MS,
        .rtt_ns = info.tcpi_rtt * UINT64_C(1000),
        .min_rtt_ns = info.tcpi_min_rtt == UINT32_MAX ? 0 : info.tcpi_min_rtt * UINT64_C(1000),
        .retransmits = info.tcpi_total_retrans,
        .segments_sent = info.tcpi_data_segs_out,
        .segment_bytes = info.tcpi_snd_mss,
        .header_bytes = ip_bytes + (info.tcpi_options & TCPI_OPT_TIMESTAMPS ? 32U : 20U),
    };
}

int net_socket_set(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) < 0 ? -errno : 0;
}

int net_socket_set_congestion(int fd, const char *name, struct error *err)
{
    if (!name || setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, (socklen_t)strlen(name)) == 0)
        return 0;
    if (errno == EPERM)
        return error_set(err, EPERM,
                         "only root may use the congestion control '%s'; use --sudo, or add it to "
                         "net.ipv4.tcp_allowed_congestion_control",
                         name);
    return error_set(err, ENOENT,
                     "the kernel has no congestion control '%s'; see "
                     "net.ipv4.tcp_available_congestion_control",
                     name);
}

bool net_socket_bound_send_buffer(int fd, uint64_t bytes)
{
    if (bytes > INT_MAX)
        return false;
    int asked = (int)(bytes / 2); /* the kernel doubles it */
    if (net_socket_set(fd, SOL_SOCKET, SO_SNDBUFFORCE, asked) == 0)
        return true;
    /* Setting a size turns autotuning off for good, so try it on a spare socket first. */
    AUTO_CLOSE int spare = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int granted = 0;
    socklen_t size = sizeof granted;
    return spare >= 0 && net_socket_set(spare, SOL_SOCKET, SO_SNDBUF, asked) == 0 &&
           getsockopt(spare, SOL_SOCKET, SO_SNDBUF, &granted, &size) == 0 && granted / 2 >= asked &&
           net_socket_set(fd, SOL_SOCKET, SO_SNDBUF, asked) == 0;
}

void net_socket_abort(int *fd)
{
    if (*fd < 0)
        return;
    struct linger at_once = {.l_onoff = 1};
    setsockopt(*fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    close(*fd);
    *fd = -1;
}
