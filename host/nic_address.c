#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>

#include "host/nic.h"

/* The address's own bytes; an IPv4 address mapped into IPv6 gives its four. */
static const unsigned char *address_bytes(const struct sockaddr *address, size_t *length)
{
    if (address->sa_family == AF_INET) {
        *length = 4;
        return (const unsigned char *)&((const struct sockaddr_in *)address)->sin_addr;
    }
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    *length = IN6_IS_ADDR_V4MAPPED(six) ? 4 : 16;
    return six->s6_addr + 16 - *length;
}

static bool is_ip(const struct sockaddr *address)
{
    return address && (address->sa_family == AF_INET || address->sa_family == AF_INET6);
}

static void convert(const struct ifaddrs *from, struct nic_address *to)
{
    *to = (struct nic_address){.loopback = (from->ifa_flags & IFF_LOOPBACK) != 0};
    snprintf(to->interface, sizeof to->interface, "%.*s", (int)strcspn(from->ifa_name, ":"),
             from->ifa_name);
    bool four = from->ifa_addr->sa_family == AF_INET;
    memcpy(&to->address, from->ifa_addr,
           four ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6));
    size_t length;
    const unsigned char *bytes = address_bytes(from->ifa_addr, &length);
    inet_ntop(length == 4 ? AF_INET : AF_INET6, bytes, to->text, sizeof to->text);
    to->link_local = length == 4 ? bytes[0] == 169 && bytes[1] == 254
                                 : bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80;
    if (!is_ip(from->ifa_netmask))
        return;
    bytes = address_bytes(from->ifa_netmask, &length);
    for (size_t i = 0; i < length; i++)
        to->prefix_bits += (unsigned)__builtin_popcount(bytes[i]);
}

int nic_addresses(struct nic_address **addresses, size_t *count, struct error *err)
{
    *addresses = NULL;
    *count = 0;
    struct ifaddrs *all;
    if (getifaddrs(&all) < 0)
        return error_system(err, errno, "cannot list this host's network addresses");
    size_t most = 1;
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next)
        most++;
    *addresses = xcalloc(most, sizeof **addresses);
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next)
        if (is_ip(entry->ifa_addr) && (entry->ifa_flags & IFF_UP))
            convert(entry, &(*addresses)[(*count)++]);
    freeifaddrs(all);
    return 0;
}

static uint32_t scope_of(const struct sockaddr *address)
{
    return address->sa_family == AF_INET6 ? ((const struct sockaddr_in6 *)address)->sin6_scope_id
                                          : 0;
}

static bool owns(const struct nic_address *own, const struct sockaddr *address)
{
    const struct sockaddr *mine = (const struct sockaddr *)&own->address;
    size_t length, own_length;
    const unsigned char *bytes = address_bytes(address, &length);
    const unsigned char *own_bytes = address_bytes(mine, &own_length);
    if (length != own_length || (scope_of(address) && scope_of(address) != scope_of(mine)))
        return false;
    if (length == 4 && bytes[0] == 127) /* the whole of 127/8 is the loopback's */
        return own_bytes[0] == 127;
    return memcmp(bytes, own_bytes, length) == 0;
}

bool nic_owner(const struct sockaddr *address, char interface[IF_NAMESIZE])
{
    AUTO_FREE struct nic_address *addresses = NULL;
    size_t count;
    struct error ignored;
    interface[0] = '\0';
    if (!is_ip(address) || nic_addresses(&addresses, &count, &ignored) < 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (owns(&addresses[i], address)) {
            memcpy(interface, addresses[i].interface, IF_NAMESIZE);
            return true;
        }
    }
    return false;
}
