#include <ctype.h>
#include <string.h>

#include "core/map.h"
#include "result/merge/evidence.h"

struct names {
    struct map stores; /* the hosts that hold drives */
    struct map owners; /* by address: its host, or `disputed` */
};

static const char disputed[] = "several hosts have this address";

/* The host with drives that `name` is, perhaps with a domain after it; or NULL. */
static const char *store_named(const struct names *names, const char *name)
{
    const char *store = map_get(&names->stores, name, NULL);
    if (store || !name || isdigit((unsigned char)*name))
        return store;
    AUTO_FREE char *first_label = xstrndup(name, strcspn(name, "."));
    return map_get(&names->stores, first_label, NULL);
}

static void claim(struct names *names, const char *address, const char *host)
{
    const char *store = store_named(names, host);
    if (!store)
        return;
    AUTO_FREE char *bare = xstrndup(address, strcspn(address, "/"));
    const char *owner = map_get(&names->owners, bare, NULL);
    map_put(&names->owners, bare, NULL, !owner || owner == store ? store : disputed);
}

static void learn_addresses(struct names *names, const struct result *result)
{
    EACH(machine, result->inventory)
        EACH(nic, machine->nics)
            EACH(address, nic->addresses)
                claim(names, address, machine->host);
    EACH(link, result->net.links) {
        claim(names, link->from, link->from_name);
        claim(names, link->to, link->to_name);
    }
}

static void rename_host(const struct names *names, const char **name)
{
    const char *store = store_named(names, *name);
    if (!store)
        store = map_get(&names->owners, *name, NULL);
    if (store && store != disputed)
        *name = store;
}

void merge_names(const struct result_list *results)
{
    struct names names = {0};
    EACH(result, *results) {
        EACH(drive, result->drive)
            map_put(&names.stores, drive->host, NULL, drive->host);
        EACH(node, result->jbod)
            map_put(&names.stores, node->host, NULL, node->host);
    }
    EACH(result, *results)
        learn_addresses(&names, result);
    EACH(result, *results) {
        EACH(link, result->net.links) {
            if (link->rate.imported) {
                rename_host(&names, &link->from);
                rename_host(&names, &link->to);
            }
        }
        EACH(node, result->net.duplex)
            if (node->imported)
                rename_host(&names, &node->host);
    }
    map_free(&names.stores);
    map_free(&names.owners);
}
