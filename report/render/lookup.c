#include "report/render/ranking.h"

#include <string.h>

void lookup_add(json_t *index, const char *host, const char *name, const json_t *record)
{
    json_object_set(doc_object(index, host), name, (json_t *)record);
}

json_t *lookup_get(const json_t *index, const char *host, const char *name)
{
    return doc_get(doc_get(index, host), name);
}

static void index_drive(json_t *index, const char *host, const json_t *drive)
{
    const char *path = doc_str(drive, "path", NULL);
    if (path && (doc_get(drive, "serial") || !doc_get(lookup_get(index, host, path), "serial")))
        lookup_add(index, host, path, drive);
}

json_t *lookup_drives(const json_t *doc)
{
    static const char *const sections[] = {"jbod", "inventory"};
    json_t *index = json_object();
    DOC_EACH(drive, doc_get(doc, "drive"))
        index_drive(index, doc_str(drive, "host", ""), drive);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        DOC_EACH(node, doc_get(doc, sections[i]))
            DOC_EACH(drive, doc_get(node, "drives"))
                index_drive(index, doc_str(node, "host", ""), drive);
    return index;
}

static const char *blamed_name(const json_t *finding)
{
    static const char *const codes[][2] = {
        {"slow-drive", "path"}, {"write-cliff", "path"}, {"io-error", "path"},
        {"corruption", "path"}, {"stalled", "path"},     {"slow-link", "peer"},
        {"mtu", "peer"},        {"unreachable", "peer"},
    };
    const char *code = doc_str(finding, "code", "");
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (strcmp(code, codes[i][0]) == 0)
            return doc_str(finding, codes[i][1], NULL);
    return text_equal(code, "slow-nic")                                      ? "nic"
           : text_equal(code, "controller") || text_equal(code, "slow-node") ? "node"
                                                                             : NULL;
}

json_t *lookup_blame(const json_t *doc)
{
    json_t *index = json_object();
    DOC_EACH(finding, doc_get(doc, "findings")) {
        const char *host = doc_str(finding, "host", ""), *name = blamed_name(finding);
        if (name && doc_severity(finding) > doc_severity(lookup_get(index, host, name)))
            lookup_add(index, host, name, finding);
    }
    return index;
}

enum tone ranking_tone(const json_t *finding)
{
    static const enum tone tones[] = {TONE_PLAIN, TONE_WARN, TONE_BAD};
    return tones[doc_severity(finding)];
}
