#include "report/judge/matching.h"

#include <ctype.h>
#include <string.h>

static const char disputed[] = "several nodes have this name";

/* Without a login or the length of a prefix, and in lower case. */
static char *plain(const char *name)
{
    const char *at = strrchr(name, '@'), *start = at ? at + 1 : name;
    char *copy = xstrndup(start, strcspn(start, "/"));
    for (char *letter = copy; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return copy;
}

/* An address has no domain to lose. */
static void cut_domain(char *name)
{
    if (name[strspn(name, "0123456789.")])
        name[strcspn(name, ".")] = '\0';
}

static void claim(struct map *index, const char *kind, const char *name,
                  const struct fleet_node *node)
{
    const void *owner = map_get(index, kind, name);
    map_put(index, kind, name, !owner || owner == node ? (const void *)node : disputed);
}

static void claim_address(struct map *index, const char *address, const struct fleet_node *node)
{
    AUTO_FREE char *bare = plain(address);
    claim(index, "address", bare, node);
}

struct map matching_index(const struct fleet *fleet)
{
    struct map index = {0};
    EACH(node, fleet->nodes) {
        AUTO_FREE char *name = plain(node->host);
        claim(&index, "name", name, node);
        cut_domain(name);
        claim(&index, "label", name, node);
        if (node->net->address)
            claim_address(&index, node->net->address, node);
        EACH(nic, node->inventory->nics)
            EACH(address, nic->addresses)
                claim_address(&index, address, node);
    }
    return index;
}

/* A prompt says node1 where the settings say node1.example.net, or the other way round. */
struct fleet_node *matching_node(const struct map *index, const char *host)
{
    AUTO_FREE char *name = plain(host), *label = plain(host);
    cut_domain(label);
    const char *const keys[][2] = {
        {"name", name}, {"address", name}, {"name", label}, {"label", name}};
    void *node = NULL;
    for (size_t i = 0; i < COUNT_OF(keys) && !node; i++)
        node = map_get(index, keys[i][0], keys[i][1]);
    return node == disputed ? NULL : node;
}

struct fleet_drive *matching_drive(const struct fleet_node *node, const char *volume)
{
    struct fleet_drive *best = NULL;
    EACH(drive, node->drives) {
        size_t length = strlen(drive->path);
        if (text_starts(volume, drive->path) && strchr("/", volume[length]) &&
            (!best || length > strlen(best->path)))
            best = drive;
    }
    return best;
}
