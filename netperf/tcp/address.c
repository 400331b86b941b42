#include "netperf/tcp/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

static bool is_v6(const union net_address *address)
{
    return address->any.sa_family == AF_INET6;
}

static int look_up(const char *name, int flags, unsigned port, union net_address *addresses,
                   int most, int *count)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = flags}, *list = NULL;
    int rc = getaddrinfo(name, NULL, &hints, &list);
    *count = 0;
    if (rc != 0)
        return rc;
    for (const struct addrinfo *item = list; item && *count < most; item = item->ai_next) {
        if (item->ai_addrlen > sizeof *addresses)
            continue;
        union net_address *address = &addresses[(*count)++];
        memset(address, 0, sizeof *address);
        memcpy(address, item->ai_addr, item->ai_addrlen);
        net_address_set_port(address, port);
    }
    freeaddrinfo(list);
    return *count ? 0 : EAI_NONAME;
}

bool net_address_parse(const char *text, unsigned port, union net_address *address)
{
    /* getaddrinfo would also take "10.1" and "7", which are likelier to be mistakes. */
    struct in_addr v4;
    if (!text || (!strchr(text, ':') && inet_pton(AF_INET, text, &v4) != 1))
        return false;
    int count = 0;
    return look_up(text, AI_NUMERICHOST, port, address, 1, &count) == 0;
}

int net_address_resolve(const char *name, unsigned port, union net_address *addresses, int most,
                        struct error *err)
{
    int count = 0;
    int rc = look_up(name, 0, port, addresses, most, &count);
    if (rc != 0)
        return error_set(err, ENOENT, "cannot resolve '%s': %s; check the name, or give an address",
                         name, gai_strerror(rc));
    /* The kernel would say only "Invalid argument". */
    if (count == 1 && is_v6(addresses) && net_address_is_link_local(addresses) &&
        !addresses->v6.sin6_scope_id)
        return error_set(err, EINVAL,
                         "'%s' is a link-local address, so it needs this host's interface on that "
                         "link, as in %s%%eth0",
                         name, net_address_format(addresses).text);
    return count;
}

static union net_address unmapped(union net_address address)
{
    if (!is_v6(&address) || !IN6_IS_ADDR_V4MAPPED(&address.v6.sin6_addr))
        return address;
    union net_address plain = {.v4 = {.sin_family = AF_INET, .sin_port = address.v6.sin6_port}};
    memcpy(&plain.v4.sin_addr, address.v6.sin6_addr.s6_addr + 12, 4);
    return plain;
}

union net_address net_address_local(int fd)
{
    union net_address address = {.v6 = {0}};
    socklen_t size = sizeof address;
    getsockname(fd, &address.any, &size);
    return unmapped(address);
}

union net_address net_address_peer(int fd)
{
    union net_address address = {.v6 = {0}};
    socklen_t size = sizeof address;
    getpeername(fd, &address.any, &size);
    return unmapped(address);
}

socklen_t net_address_size(const union net_address *address)
{
    return is_v6(address) ? sizeof address->v6 : sizeof address->v4;
}

unsigned net_address_port(const union net_address *address)
{
    return ntohs(is_v6(address) ? address->v6.sin6_port : address->v4.sin_port);
}

void net_address_set_port(union net_address *address, unsigned port)
{
    *(is_v6(address) ? &address->v6.sin6_port : &address->v4.sin_port) = htons((uint16_t)port);
}

struct net_address_text net_address_format(const union net_address *address)
{
    struct net_address_text out;
    if (getnameinfo(&address->any, net_address_size(address), out.text, sizeof out.text, NULL, 0,
                    NI_NUMERICHOST) != 0)
        snprintf(out.text, sizeof out.text, "?");
    return out;
}

struct net_address_text net_address_format_with_port(const union net_address *address)
{
    struct net_address_text out;
    snprintf(out.text, sizeof out.text, is_v6(address) ? "[%.61s]:%hu" : "%.61s:%hu",
             net_address_format(address).text, (unsigned short)net_address_port(address));
    return out;
}

bool net_address_is_loopback(const union net_address *address)
{
    return is_v6(address) ? IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr)
                          : ntohl(address->v4.sin_addr.s_addr) >> 24 == 127;
}

bool net_address_is_link_local(const union net_address *address)
{
    return is_v6(address) ? IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr)
                          : ntohl(address->v4.sin_addr.s_addr) >> 16 == 0xa9fe;
}

struct net_subnet net_subnet_of(const union net_address *address, unsigned prefix_bits)
{
    struct net_subnet subnet = {.base = *address, .prefix_bits = prefix_bits};
    unsigned char *bytes = is_v6(address) ? subnet.base.v6.sin6_addr.s6_addr
                                          : (unsigned char *)&subnet.base.v4.sin_addr;
    for (unsigned bit = prefix_bits; bit < (is_v6(address) ? 128U : 32U); bit++)
        bytes[bit / 8] &= (unsigned char)~(0x80U >> bit % 8);
    return subnet;
}

/* A whole number up to `most`, or -1. */
static long small_number(const char *text, long most)
{
    size_t length = strlen(text);
    if (length == 0 || length > 5 || strspn(text, "0123456789") != length)
        return -1;
    long number = strtol(text, NULL, 10);
    return number <= most ? number : -1;
}

bool net_subnet_parse(const char *text, struct net_subnet *subnet)
{
    const char *slash = strchr(text, '/');
    AUTO_FREE char *base = xstrndup(text, strcspn(text, "/"));
    union net_address address;
    if (!net_address_parse(base, 0, &address))
        return false;
    long all = is_v6(&address) ? 128 : 32;
    long bits = slash ? small_number(slash + 1, all) : all;
    if (bits >= 0)
        *subnet = net_subnet_of(&address, (unsigned)bits);
    return bits >= 0;
}

bool net_subnet_has(const struct net_subnet *subnet, const union net_address *address)
{
    if (address->any.sa_family != subnet->base.any.sa_family)
        return false;
    union net_address base = net_subnet_of(address, subnet->prefix_bits).base;
    return is_v6(address) ? IN6_ARE_ADDR_EQUAL(&base.v6.sin6_addr, &subnet->base.v6.sin6_addr)
                          : base.v4.sin_addr.s_addr == subnet->base.v4.sin_addr.s_addr;
}

int net_endpoint_parse(const char *text, struct net_endpoint *endpoint, struct error *err)
{
    const char *host = text, *port = NULL, *colon = strchr(text, ':');
    size_t length = strlen(text);
    if (*text == '[') {
        const char *end = strchr(text, ']');
        if (!end || (end[1] && end[1] != ':'))
            return error_set(err, EINVAL, "'%s' is not of the form [ADDRESS]:PORT", text);
        host++;
        length = (size_t)(end - host);
        port = end[1] ? end + 2 : NULL;
    } else if (colon && !strchr(colon + 1, ':')) {
        length = (size_t)(colon - text);
        port = colon + 1;
    } else if (strspn(text, "-0123456789") == length) {
        length = 0;
        port = text;
    }
    long number = port ? small_number(port, UINT16_MAX) : 0;
    if (port && number < 1)
        return error_set(err, EINVAL, "'%s' is not a port from 1 to 65535", port);
    if (length >= sizeof endpoint->host)
        return error_set(err, EINVAL, "the host name is longer than %d bytes",
                         LIMIT_HOST_NAME_BYTES);
    *endpoint = (struct net_endpoint){.port = (unsigned)number};
    memcpy(endpoint->host, host, length);
    return 0;
}
