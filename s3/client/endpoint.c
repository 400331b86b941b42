#include "s3/client/endpoint.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool take_host(const char **text, struct s3_endpoint *endpoint)
{
    const char *start = *text;
    bool bracketed = *start == '[';
    size_t length = bracketed ? strcspn(start, "]") + 1
                              : strspn(start, "abcdefghijklmnopqrstuvwxyz0123456789.-_");
    if (!length || length >= sizeof endpoint->host || !start[length - 1])
        return false;
    memcpy(endpoint->host, start, length);
    *text += length;

    struct in6_addr address;
    AUTO_FREE char *bare = bracketed ? xstrndup(start + 1, length - 2) : xstrndup(start, length);
    endpoint->numeric = inet_pton(bracketed ? AF_INET6 : AF_INET, bare, &address) == 1;
    return endpoint->numeric || !bracketed;
}

int s3_endpoint_parse(const char *text, bool tls, struct s3_endpoint *endpoint, struct error *err)
{
    if (strchr(text, '@'))
        return error_set(err, EINVAL, "keys do not belong in an endpoint's URL; use --access-key");
    AUTO_FREE char *lower = xstrdup(text);
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const char *rest = lower;
    if (text_starts(rest, "http://") || text_starts(rest, "https://")) {
        tls = rest[4] == 's';
        rest += tls ? 8 : 7;
    } else if (strstr(rest, "://")) {
        return error_set(err, EINVAL, "endpoint '%.80s': the scheme must be http or https", text);
    }

    unsigned usual_port = tls ? 443 : 80;
    *endpoint = (struct s3_endpoint){.tls = tls, .port = usual_port};
    if (text_starts(rest, "[fe80:"))
        return error_set(err, EINVAL,
                         "endpoint '%.80s' is a link-local address, which needs an interface that "
                         "S3 requests cannot name; give another address of that server",
                         text);
    if (!take_host(&rest, endpoint) || !strchr(":/", *rest))
        return error_set(err, EINVAL, "endpoint '%.80s' is not HOST:PORT or [IPv6]:PORT", text);
    if (*rest == ':') {
        size_t digits = strspn(++rest, "0123456789");
        endpoint->port = digits && digits <= 5 ? (unsigned)strtoul(rest, NULL, 10) : 0;
        rest += digits;
    }
    if (!endpoint->port || endpoint->port > 65535 || !strchr("/", *rest))
        return error_set(err, EINVAL, "endpoint '%.80s': the port must be from 1 to 65535", text);
    if (rest[strspn(rest, "/")])
        return error_set(err, EINVAL, "endpoint '%.80s' has a path; name the bucket with --bucket",
                         text);

    AUTO_FREE char *authority = endpoint->port == usual_port
                                    ? xstrdup(endpoint->host)
                                    : xasprintf("%s:%u", endpoint->host, endpoint->port);
    snprintf(endpoint->authority, sizeof endpoint->authority, "%s", authority);
    snprintf(endpoint->url, sizeof endpoint->url, "http%s://%s", tls ? "s" : "", authority);
    return 0;
}

static bool is_own(const struct sockaddr *address, const struct ifaddrs *own)
{
    const struct sockaddr_in *v4 = (const void *)address;
    const struct sockaddr_in6 *v6 = (const void *)address;
    if (address->sa_family == AF_INET && ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET)
        return true;
    for (; own; own = own->ifa_next) {
        if (!own->ifa_addr || own->ifa_addr->sa_family != address->sa_family)
            continue;
        const struct sockaddr_in *own_v4 = (const void *)own->ifa_addr;
        const struct sockaddr_in6 *own_v6 = (const void *)own->ifa_addr;
        if (address->sa_family == AF_INET ? own_v4->sin_addr.s_addr == v4->sin_addr.s_addr
                                          : IN6_ARE_ADDR_EQUAL(&own_v6->sin6_addr, &v6->sin6_addr))
            return true;
    }
    return false;
}

bool s3_endpoint_is_local(const struct s3_endpoint *endpoint)
{
    const char *host = endpoint->host;
    AUTO_FREE char *bare = *host == '[' ? xstrndup(host + 1, strlen(host) - 2) : xstrdup(host);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found = NULL;
    if (getaddrinfo(bare, NULL, &hints, &found) != 0)
        return false;
    struct ifaddrs *own = NULL;
    bool local = getifaddrs(&own) == 0;
    /* A name that several servers share is not this machine's own. */
    for (const struct addrinfo *entry = found; entry && local; entry = entry->ai_next)
        local = is_own(entry->ai_addr, own);
    freeifaddrs(own);
    freeaddrinfo(found);
    return local;
}
