/* IPv4 and IPv6 addresses, subnets, and the HOST:PORT forms that users type. */
#pragma once

#include <net/if.h>
#include <netinet/in.h>
#include <stdbool.h>

#include "core/error.h"
#include "core/limits.h"

union net_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct net_address_text {
    char text[INET6_ADDRSTRLEN + IF_NAMESIZE + 8];
};

/* Takes a numeric address only, so it never waits for a name server. */
bool net_address_parse(const char *text, unsigned port, union net_address *address);

/* Gives up to `most` addresses of a name, and returns how many or a negative errno. */
int net_address_resolve(const char *name, unsigned port, union net_address *addresses, int most,
                        struct error *err);

/* This end of a socket, or the other. An IPv4 peer of an IPv6 socket is given as IPv4. */
union net_address net_address_local(int fd);
union net_address net_address_peer(int fd);

socklen_t net_address_size(const union net_address *address);
unsigned net_address_port(const union net_address *address);
void net_address_set_port(union net_address *address, unsigned port);
struct net_address_text net_address_format(const union net_address *address);
struct net_address_text net_address_format_with_port(const union net_address *address);
bool net_address_is_loopback(const union net_address *address);
bool net_address_is_link_local(const union net_address *address);

struct net_subnet {
    union net_address base;
    unsigned prefix_bits;
};

struct net_subnet net_subnet_of(const union net_address *address, unsigned prefix_bits);
/* ADDRESS/BITS, or an address by itself. */
bool net_subnet_parse(const char *text, struct net_subnet *subnet);
bool net_subnet_has(const struct net_subnet *subnet, const union net_address *address);

struct net_endpoint {
    char host[LIMIT_HOST_NAME_BYTES + 1]; /* empty when only a port was given */
    unsigned port;                        /* 0 when only a host was given */
};

/* HOST:PORT, [IPV6]:PORT, :PORT, PORT, HOST or a bare IPv6 address. */
int net_endpoint_parse(const char *text, struct net_endpoint *endpoint, struct error *err);
