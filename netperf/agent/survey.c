#include "netperf/agent/survey.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "core/file.h"
#include "host/nic.h"
#include "netperf/tcp/listener.h"
#include "netperf/tcp/pump.h"

/* The agent's pipes, the listener, and what other probes keep open meanwhile. */
#define OTHER_DESCRIPTORS 24

char *net_survey_stack(void)
{
    AUTO_TEXT struct text boot = {0};
    struct error ignored;
    struct stat space;
    if (file_read("/proc/sys/kernel/random/boot_id", 64, &boot, &ignored) < 0 || !boot.data ||
        stat("/proc/self/ns/net", &space) < 0)
        return NULL;
    /* Containers on one machine share a boot, and the first namespace of every boot a number. */
    return xasprintf("%s/%ju", text_trim(boot.data), (uintmax_t)space.st_ino);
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

static void resolve_name(const char *name, struct strlist *texts)
{
    union net_address found[16];
    struct error ignored;
    const char *at = strrchr(name, '@');
    int count = net_address_resolve(at ? at + 1 : name, 0, found, COUNT_OF(found), &ignored);
    for (int i = 0; i < count; i++)
        strlist_add(texts, net_address_format(&found[i]).text);
}

static json_t *describe(const struct nic_address *address)
{
    AUTO_NIC struct nic nic = {0};
    nic_read(NULL, address->interface, &nic);
    json_t *entry = json_object();
    doc_set_str(entry, "address", address->text);
    doc_set_uint(entry, "prefix_bits", address->prefix_bits);
    doc_set_str(entry, "interface", address->interface);
    doc_set_uint(entry, "mtu", nic.mtu);
    doc_set_real(entry, "speed", nic.speed_bytes_per_second);
    doc_set_bool(entry, "physical", nic.physical);
    doc_set_bool(entry, "loopback", address->loopback);
    return entry;
}

int net_survey(const char *name, const char *next_name, json_t *reply, struct error *err)
{
    AUTO_FREE struct nic_address *addresses = NULL;
    size_t count = 0;
    int rc = nic_addresses(&addresses, &count, err);
    if (rc < 0)
        return rc;
    AUTO_STRLIST struct strlist named = {0}, next = {0}, login = {0}, gateways = {0};
    if (name)
        resolve_name(name, &named);
    if (next_name)
        resolve_name(next_name, &next);
    for (size_t i = 0; i < next.count; i++)
        json_array_append_new(doc_array(reply, "next_addresses"), doc_string(next.items[i]));
    const char *connection = getenv("SSH_CONNECTION"); /* client, port, server, port */
    strlist_split(&login, connection ? connection : "", " ");
    find_gateways(&gateways);
    json_t *entries = doc_array(reply, "addresses");
    for (const struct nic_address *address = addresses; address < addresses + count; address++) {
        /* An IPv6 link-local address means nothing to a peer without the peer's own interface. */
        if (address->link_local && address->address.ss_family == AF_INET6)
            continue;
        json_t *entry = describe(address);
        doc_set_bool(entry, "named", strlist_has(&named, address->text));
        doc_set_bool(entry, "login", login.count == 4 && text_equal(login.items[2], address->text));
        doc_set_bool(entry, "gateway", strlist_has(&gateways, address->interface));
        json_array_append_new(entries, entry);
    }
    AUTO_FREE char *stack = net_survey_stack();
    doc_set_str(reply, "stack", stack);
    doc_set_uint(reply, "threads", net_pump_most_threads());
    return 0;
}

int net_survey_room(size_t connections, struct error *err)
{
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

int net_survey_numa_node(const union net_address *address)
{
    char interface[IF_NAMESIZE];
    AUTO_NIC struct nic nic = {0};
    return nic_owner(&address->any, interface) && nic_read(NULL, interface, &nic) ? nic.numa_node
                                                                                  : -1;
}
