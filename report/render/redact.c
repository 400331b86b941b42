/*
 * A field that holds a name is replaced whole. Every other string is searched for those names,
 * so a field that is added later is covered without being listed here.
 */
#include "report/render/redact.h"

#include <string.h>

#include "core/expand.h"
#include "core/limits.h"
#include "report/render/pseudonyms.h"

enum { FIELD_TEXT = SECRET_KINDS, FIELD_FIXED };

static const struct {
    int treatment;
    const char *keys;
} fields[] = {
    {SECRET_HOST, "host hosts from to from_name to_name peer generators cpu_bound_host"},
    {SECRET_PATH, "path paths paths_by_host mount_point sysroot file names"},
    {SECRET_SERIAL, "serial chassis_serial enclosure"},
    {SECRET_WWN, "wwn"},
    {SECRET_ENDPOINT, "endpoint endpoints"},
    {SECRET_BUCKET, "bucket"},
    {SECRET_OTHER, "prefix"},
    /* hwceil's and the vendors' own words, which must survive a host called "read" or "fail". */
    {FIELD_FIXED, "command version started code severity verdict resource missing direction "
                  "clients op engine pattern imported probe workload profile fail_on parity "
                  "congestion obj_size model vendor firmware bios kernel os filesystem kind "
                  "transport bus state layers bay driver scheduler write_cache zoned duplex mode "
                  "hash_policy governor metric"},
};

struct redactor {
    struct pseudonyms names;
    json_t *treatments; /* by key */
    bool learning;
};

static json_t *index_fields(void)
{
    json_t *treatments = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        AUTO_STRLIST struct strlist keys = {0};
        strlist_split(&keys, fields[i].keys, " ");
        for (size_t key = 0; key < keys.count; key++)
            doc_set_int(treatments, keys.items[key], fields[i].treatment);
    }
    return treatments;
}

/* The host in http://host:9000/path, [::1]:9000 or host:9000. */
static void learn_host_of(struct pseudonyms *names, const char *endpoint)
{
    const char *scheme = strstr(endpoint, "://"), *host = scheme ? scheme + 3 : endpoint;
    AUTO_FREE char *name = *host == '[' ? xstrndup(host + 1, strcspn(host + 1, "]"))
                                        : xstrndup(host, strcspn(host, ":/"));
    if (!text_starts(name, "127.") && !text_equal(name, "::1"))
        pseudonyms_learn(names, SECRET_HOST, name);
}

/* What a user typed, which may be a list, with ranges, of hosts, endpoints or paths. */
static void learn_typed(struct pseudonyms *names, const char *typed, bool has_hosts)
{
    AUTO_STRLIST struct strlist patterns = {0}, items = {0};
    struct error ignored;
    pseudonyms_learn(names, SECRET_OTHER, typed);
    strlist_split(&patterns, typed, has_hosts ? ", " : "");
    for (size_t i = 0; i < patterns.count; i++) {
        pseudonyms_learn(names, SECRET_OTHER, patterns.items[i]);
        expand_pattern(patterns.items[i], LIMIT_DRIVES, &items, &ignored);
    }
    for (size_t i = 0; i < items.count; i++) {
        if (has_hosts && *items.items[i] != '@')
            learn_host_of(names, items.items[i]);
        else
            pseudonyms_learn(names, SECRET_OTHER, items.items[i]);
    }
}

static void learn_string(struct redactor *redactor, const char *text, int treatment, bool typed)
{
    if (treatment == FIELD_FIXED)
        return;
    if (treatment < SECRET_KINDS && !(typed && treatment == SECRET_HOST))
        pseudonyms_learn(&redactor->names, (enum secret)treatment, text);
    if (typed)
        learn_typed(&redactor->names, text,
                    treatment == SECRET_HOST || treatment == SECRET_ENDPOINT);
    else if (treatment == SECRET_ENDPOINT)
        learn_host_of(&redactor->names, text);
}

/* A new string to put in the place of `text`, or NULL to leave it. */
static json_t *replace_string(struct redactor *redactor, const char *text, int treatment,
                              bool typed)
{
    if (treatment == FIELD_FIXED)
        return NULL;
    if (typed)
        return json_string("redacted");
    if (treatment < SECRET_KINDS)
        return json_string(pseudonyms_of(&redactor->names, (enum secret)treatment, text));
    AUTO_TEXT struct text rewritten = {0};
    pseudonyms_rewrite(&redactor->names, text, &rewritten);
    return strcmp(text_string(&rewritten), text) != 0 ? doc_string(text_string(&rewritten)) : NULL;
}

static json_t *visit(struct redactor *redactor, json_t *value, int treatment, bool typed);

/* `paths_by_host` is the one object whose keys are names. */
static json_t *visit_by_host(struct redactor *redactor, json_t *object)
{
    json_t *renamed = redactor->learning ? NULL : json_object(), *paths;
    const char *host;
    json_object_foreach(object, host, paths) {
        json_t *replacement = visit(redactor, paths, SECRET_PATH, false);
        if (renamed)
            doc_set(renamed, pseudonyms_of(&redactor->names, SECRET_HOST, host),
                    replacement ? replacement : json_incref(paths));
        else
            pseudonyms_learn(&redactor->names, SECRET_HOST, host);
    }
    return renamed;
}

static json_t *visit_object(struct redactor *redactor, json_t *object, bool typed)
{
    json_t *copy = NULL, *member;
    const char *key;
    json_object_foreach(object, key, member) {
        if (json_is_number(member) || json_is_boolean(member))
            continue;
        int treatment = (int)doc_int(redactor->treatments, key, FIELD_TEXT);
        if (typed && (text_equal(key, "connect") || text_equal(key, "listen")))
            treatment = SECRET_ENDPOINT;
        json_t *replacement =
            text_equal(key, "paths_by_host") && json_is_object(member)
                ? visit_by_host(redactor, member)
                : visit(redactor, member, treatment, typed || text_equal(key, "options"));
        /* Mount options can hold anything: a server, a login, a subvolume. */
        bool dropped = !redactor->learning && text_equal(key, "mount_options");
        if ((replacement || dropped) && !copy)
            copy = json_copy(object);
        doc_set(copy, key, replacement);
        if (dropped)
            json_object_del(copy, key);
    }
    return copy;
}

/*
 * Returns a replacement for `value`, or NULL if it needs none. Nothing is changed where it lies,
 * because parts of a document are shared, and a second pass would rename the pseudonyms.
 */
static json_t *visit(struct redactor *redactor, json_t *value, int treatment, bool typed)
{
    if (json_is_object(value))
        return visit_object(redactor, value, typed);
    if (json_is_string(value) && !redactor->learning)
        return replace_string(redactor, json_string_value(value), treatment, typed);
    if (json_is_string(value))
        learn_string(redactor, json_string_value(value), treatment, typed);
    json_t *copy = NULL;
    DOC_EACH(item, value) {
        json_t *replacement = json_is_number(item) ? NULL : visit(redactor, item, treatment, typed);
        if (replacement && !copy)
            copy = json_copy(value);
        if (replacement)
            json_array_set_new(copy, item_index, replacement);
    }
    return copy;
}

void redact_document(json_t *doc, const json_t *options, const struct strlist *words)
{
    struct redactor redactor = {.treatments = index_fields(), .learning = true};
    visit(&redactor, doc, FIELD_TEXT, false);
    visit(&redactor, (json_t *)options, FIELD_TEXT, true);
    for (size_t i = 0; words && i < words->count; i++)
        learn_typed(&redactor.names, words->items[i], strstr(words->items[i], "://") != NULL);
    pseudonyms_number(&redactor.names);

    redactor.learning = false;
    json_auto_t *redacted = visit(&redactor, doc, FIELD_TEXT, false);
    if (redacted)
        json_object_update(doc, redacted);
    doc_set_bool(doc, "redacted", true);
    pseudonyms_free(&redactor.names);
    json_decref(redactor.treatments);
}
