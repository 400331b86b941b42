#include "netperf/agent/interfaces.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/file.h"
#include "host/nic.h"
#include "netperf/tcp/listener.h"
#include "netperf/tcp/pump.h"
#include "netperf/tcp/socket.h"

/* The agent's pipes, the listener, and what other probes keep open meanwhile. */
#define OTHER_DESCRIPTORS 24

const char *net_stack_id(void)
{
    AUTO_TEXT struct text boot = {0};
    struct error ignored;
    struct stat space;
    if (file_read("/proc/sys/kernel/random/boot_id", 64, &boot, &ignored) < 0 || !boot.data ||
        stat("/proc/self/ns/net", &space) < 0)
        return NULL;
    /* Containers on one machine share a boot, and the first namespace of every boot a number. */
    return arena_printf("%s/%ju", text_trim(boot.data), (uintmax_t)space.st_ino);
}

static void find_gateways(struct strlist *interfaces)
{
    AUTO_TEXT struct text table = {0};
    AUTO_STRLIST struct strlist lines = {0};
    struct error ignored;
    file_read("/proc/net/route", 1 << 20, &table, &ignored);
    strlist_split(&lines, text_string(&table), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char name[IF_NAMESIZE], destination[9];
        if (sscanf(lines.items[i], "%15s %8s", name, destination) == 2 &&
            text_equal(destination, "00000000"))
            strlist_add(interfaces, name);
    }
}

static struct texts resolve_name(const char *name)
{
    union net_address found[16];
    struct error ignored;
    struct texts addresses = {0};
    const char *at = strrchr(name, '@');
    int count = net_address_resolve(at ? at + 1 : name, 0, found, COUNT_OF(found), &ignored);
    for (int i = 0; i < count; i++)
        PUSH(addresses, arena_text(net_address_format(&found[i]).text));
    return addresses;
}

/* "CLIENT PORT SERVER PORT", or NULL. sudo hides it from us, but was itself started with it. */
static const char *ssh_connection(void)
{
    const char *own = getenv("SSH_CONNECTION");
    if (own || !getenv("SUDO_USER"))
        return own;
    AUTO_TEXT struct text variables = {0};
    struct error ignored;
    file_read(arena_printf("/proc/%d/environ", getppid()), 1 << 20, &variables, &ignored);
    for (size_t at = 0; at < variables.length; at += strlen(variables.data + at) + 1)
        if (text_starts(variables.data + at, "SSH_CONNECTION="))
            return arena_text(strchr(variables.data + at, '=') + 1);
    return NULL;
}

int net_describe_host(const char *name, const char *next_name, struct net_host *host,
                      struct error *err)
{
    AUTO_FREE struct nic_address *addresses = NULL;
    size_t count = 0;
    int rc = nic_addresses(&addresses, &count, err);
    if (rc < 0)
        return rc;
    *host = (struct net_host){.stack = net_stack_id(), .threads = net_pump_most_threads()};
    struct texts named = {0};
    if (next_name) {
        named = resolve_name(name);
        host->next_addresses = resolve_name(next_name);
    }
    AUTO_STRLIST struct strlist login = {0}, gateways = {0};
    const char *connection = ssh_connection();
    strlist_split(&login, connection ? connection : "", " ");
    find_gateways(&gateways);
    for (const struct nic_address *address = addresses; address < addresses + count; address++) {
        /* An IPv6 link-local address means nothing to a peer without the peer's own interface. */
        if (address->link_local && address->address.ss_family == AF_INET6)
            continue;
        AUTO_NIC struct nic nic = {0};
        nic_read(NULL, address->interface, &nic);
        *APPEND(host->addresses) = (struct net_host_address){
            .address = arena_text(address->text),
            .prefix_bits = address->prefix_bits,
            .interface = arena_text(address->interface),
            .mtu = nic.mtu,
            .speed = nic.physical ? nic.speed_bytes_per_second : 0,
            .physical = nic.physical,
            .loopback = address->loopback,
            .named = texts_have(&named, address->text),
            .login = login.count == 4 && text_equal(login.items[2], address->text),
            .gateway = strlist_has(&gateways, address->interface)};
    }
    return 0;
}

int net_check_sockets(size_t connections, const char *congestion, struct error *err)
{
    AUTO_CLOSE int spare = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int rc = net_socket_set_congestion(spare, congestion, err);
    if (rc < 0)
        return rc;
    size_t threads = 2 * (size_t)net_pump_most_threads();
    size_t needed = connections + NET_LISTENER_SPARE + OTHER_DESCRIPTORS +
                    NET_DESCRIPTORS_PER_THREAD * (threads < connections ? threads : connections);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return 0;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= needed)
        return 0;
    return error_set(err, EMFILE,
                     "the network test needs %zu open files, and the limit (RLIMIT_NOFILE) is %ju; "
                     "raise it with `ulimit -n`, or use fewer --streams",
                     needed, (uintmax_t)limit.rlim_cur);
}

int net_numa_node(const union net_address *address)
{
    char interface[IF_NAMESIZE];
    AUTO_NIC struct nic nic = {0};
    return nic_owner(&address->any, interface) && nic_read(NULL, interface, &nic) ? nic.numa_node
                                                                                  : -1;
}
