#include "report/merge_names.h"

#include <ctype.h>
#include <string.h>

static const char *const ends[][2] = {{"from", "from_name"}, {"to", "to_name"}};

struct names {
    json_t *stores; /* the hosts that hold drives */
    json_t *owners; /* by address: its host, or false if several claim it */
};

/* The host with drives that `name` is, perhaps with a domain after it; or NULL. */
static json_t *store_named(const struct names *names, const char *name)
{
    AUTO_FREE char *first_label = xstrndup(name, strcspn(name, "."));
    if (doc_get(names->stores, name) || isdigit((unsigned char)*name))
        return doc_get(names->stores, name);
    return doc_get(names->stores, first_label);
}

static void claim(struct names *names, const char *address, const char *host)
{
    json_t *store = store_named(names, host);
    if (!store)
        return;
    AUTO_FREE char *bare = xstrndup(address, strcspn(address, "/"));
    json_t *owner = doc_get(names->owners, bare);
    json_object_set(names->owners, bare, !owner || json_equal(owner, store) ? store : json_false());
}

static void learn_addresses(struct names *names, const json_t *doc)
{
    DOC_EACH(machine, doc_get(doc, "inventory"))
        DOC_EACH(nic, doc_get(machine, "nics"))
            DOC_EACH(address, doc_get(nic, "addresses"))
                if (json_is_string(address))
                    claim(names, json_string_value(address), doc_str(machine, "host", ""));
    DOC_EACH(link, doc_get(doc_get(doc, "net"), "links"))
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            claim(names, doc_str(link, ends[i][0], ""), doc_str(link, ends[i][1], ""));
}

static void rename_host(const struct names *names, json_t *record, const char *key)
{
    const char *name = doc_str(record, key, "");
    json_t *store = store_named(names, name);
    store = store ? store : doc_get(names->owners, name);
    if (doc_get(record, "imported") && json_is_string(store))
        json_object_set(record, key, store);
}

void merge_names(const json_t *docs)
{
    static const char *const sections[] = {"drive", "jbod"};
    json_auto_t *stores = json_object();
    json_auto_t *owners = json_object();
    struct names names = {stores, owners};
    DOC_EACH(doc, docs)
        for (size_t i = 0; i < COUNT_OF(sections); i++)
            DOC_EACH(record, doc_get(doc, sections[i]))
                json_object_set(stores, doc_str(record, "host", ""), doc_get(record, "host"));
    DOC_EACH(doc, docs)
        learn_addresses(&names, doc);
    DOC_EACH(doc, docs) {
        DOC_EACH(link, doc_get(doc_get(doc, "net"), "links"))
            for (size_t i = 0; i < COUNT_OF(ends); i++)
                rename_host(&names, link, ends[i][0]);
        DOC_EACH(node, doc_get(doc_get(doc, "net"), "duplex"))
            rename_host(&names, node, "host");
    }
}
