#include "s3/watch/routes.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "host/nic.h"

#define STATE_ESTABLISHED 1 /* <netinet/tcp.h> names it, but clashes with <linux/tcp.h> */
#define STALE_MS 1000       /* a connection learns its round trip only while it sends */
#define DUMP_BYTES 32768    /* the most that the kernel puts in one message */

static struct in6_addr mapped(uint8_t family, const uint32_t words[4])
{
    struct in6_addr address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    size_t bytes = family == AF_INET ? 4 : 16;
    memcpy(address.s6_addr + 16 - bytes, words, bytes);
    return address;
}

/* One segment may only be waiting for a delayed ACK. */
static bool waits_for_network(const struct tcp_info *info)
{
#ifdef HAVE_TCPI_SND_WND
    /* Its peer has room, so what it cannot send was turned away by this host's own full queue. */
    if (info->tcpi_notsent_bytes && info->tcpi_snd_wnd >= info->tcpi_snd_mss)
        return true;
#endif
    return info->tcpi_unacked > 1;
}

static void add_connection(struct watch_routes *routes, const struct inet_diag_msg *connection,
                           const struct tcp_info *info)
{
    struct route_sums fresh = {.from = mapped(connection->idiag_family, connection->id.idiag_src),
                               .to = mapped(connection->idiag_family, connection->id.idiag_dst),
                               .least_rtt_us = INFINITY};
    if (!info->tcpi_rtt || IN6_ARE_ADDR_EQUAL(&fresh.from, &fresh.to))
        return;
    struct route_sums *route = routes->all, *end = routes->all + routes->count;
    while (route < end && !(IN6_ARE_ADDR_EQUAL(&route->from, &fresh.from) &&
                            IN6_ARE_ADDR_EQUAL(&route->to, &fresh.to)))
        route++;
    bool sending = info->tcpi_last_data_sent < STALE_MS;
    if (route == end) {
        if (!sending || routes->count == WATCH_MOST_ROUTES)
            return;
        routes->all[routes->count++] = fresh;
    }
    route->least_rtt_us = fmin(route->least_rtt_us, info->tcpi_min_rtt);
    route->in_flight += waits_for_network(info);
    if (!sending)
        return;
    route->seen++;
    /* A geometric mean, which the few connections that wait for delayed ACKs cannot carry off. */
    route->log_rtt_us += log(info->tcpi_rtt);
}

static void take_message(struct watch_routes *routes, const struct nlmsghdr *message)
{
    const struct inet_diag_msg *connection = NLMSG_DATA(message);
    long left = (long)message->nlmsg_len - (long)NLMSG_LENGTH(sizeof *connection);
    for (const struct rtattr *part = (const void *)(connection + 1); RTA_OK(part, left);
         part = RTA_NEXT(part, left)) {
        if (part->rta_type != INET_DIAG_INFO)
            continue;
        struct tcp_info info = {0};
        memcpy(&info, RTA_DATA(part), MIN(RTA_PAYLOAD(part), sizeof info));
        add_connection(routes, connection, &info);
    }
}

static void dump(struct watch_routes *routes, int fd, uint8_t family)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 wanted;
    } request = {{.nlmsg_len = sizeof request,
                  .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                  .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
                 {.sdiag_family = family,
                  .sdiag_protocol = IPPROTO_TCP,
                  .idiag_ext = 1 << (INET_DIAG_INFO - 1),
                  .idiag_states = 1 << STATE_ESTABLISHED}};
    if (send(fd, &request, sizeof request, 0) < 0)
        return;
    struct nlmsghdr buffer[DUMP_BYTES / sizeof(struct nlmsghdr)];
    for (ssize_t left; (left = recv(fd, buffer, sizeof buffer, 0)) > 0;) {
        for (const struct nlmsghdr *at = buffer; NLMSG_OK(at, left); at = NLMSG_NEXT(at, left)) {
            if (at->nlmsg_type != SOCK_DIAG_BY_FAMILY) /* the end, or an error */
                return;
            take_message(routes, at);
        }
    }
}

void watch_routes_poll(struct watch_routes *routes)
{
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (fd < 0)
        return;
    dump(routes, fd, AF_INET);
    dump(routes, fd, AF_INET6);
    close(fd);
    routes->polls++;
}

static const char *address_text(const struct in6_addr *address)
{
    char text[INET6_ADDRSTRLEN];
    return arena_text(inet_ntop(AF_INET6, address, text, sizeof text));
}

struct watch_route_list watch_routes_list(const struct watch_routes *routes)
{
    struct watch_route_list list = {0};
    AUTO_MAP struct map interfaces = {0}; /* by address, since asking the kernel is not cheap */
    for (const struct route_sums *sums = routes->all; sums < routes->all + routes->count; sums++) {
        const char *from = address_text(&sums->from);
        struct sockaddr_in6 own = {.sin6_family = AF_INET6, .sin6_addr = sums->from};
        char name[IF_NAMESIZE];
        if (!map_get(&interfaces, from, NULL) && nic_owner((struct sockaddr *)&own, name))
            map_put(&interfaces, from, NULL, arena_text(name));
        const char *interface = map_get(&interfaces, from, NULL);
        double queue_us = exp(sums->log_rtt_us / sums->seen) - sums->least_rtt_us;
        if (interface)
            *APPEND(list) = (struct watch_route){.interface = interface,
                                                 .from = from,
                                                 .to = address_text(&sums->to),
                                                 .queue_seconds = round(fmax(0, queue_us)) / 1e6,
                                                 .flows = sums->in_flight / (double)routes->polls};
    }
    return list;
}
