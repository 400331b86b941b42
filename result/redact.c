/*
 * A field that holds a name is replaced whole. Free text is searched for those names. Two passes
 * go over the result: one learns the names, and the other replaces them.
 */
#include "result/redact.h"

#include <string.h>

#include "core/doc.h"
#include "core/expand.h"
#include "core/limits.h"
#include "core/map.h"
#include "result/pseudonyms.h"

struct redactor {
    struct pseudonyms names;
    struct map fields; /* by name, for JSON that is in no table */
    bool learning;
};

static const enum secret secrets[] = {
    [PRIVACY_HOST] = SECRET_HOST,         [PRIVACY_PATH] = SECRET_PATH,
    [PRIVACY_SERIAL] = SECRET_SERIAL,     [PRIVACY_WWN] = SECRET_WWN,
    [PRIVACY_ENDPOINT] = SECRET_ENDPOINT, [PRIVACY_BUCKET] = SECRET_BUCKET,
    [PRIVACY_OTHER] = SECRET_OTHER,
};

/* The host in http://host:9000/path, [::1]:9000 or host:9000. */
static void learn_host_of(struct pseudonyms *names, const char *endpoint)
{
    const char *scheme = strstr(endpoint, "://"), *host = scheme ? scheme + 3 : endpoint;
    AUTO_FREE char *name = *host == '[' ? xstrndup(host + 1, strcspn(host + 1, "]"))
                                        : xstrndup(host, strcspn(host, ":/"));
    if (!text_starts(name, "127.") && !text_equal(name, "::1"))
        pseudonyms_learn(names, SECRET_HOST, name);
}

/* How the errors of Go, curl and ssh bring in a host, which no field may name. */
static void learn_from_errors(struct pseudonyms *names, const char *text)
{
    static const char *const cues[] = {"tcp: lookup ", "resolve host: ", "resolve hostname ",
                                       "connect to host "};
    for (size_t i = 0; i < COUNT_OF(cues); i++) {
        for (const char *at = text; (at = strstr(at, cues[i]));) {
            at += strlen(cues[i]);
            AUTO_FREE char *name = xstrndup(at, strcspn(at, " ,;\n"));
            learn_host_of(names, name);
        }
    }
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

/* Gives what is to stand in the place of `text`. `typed` is for an option's value. */
static const char *visit_text(struct redactor *redactor, const char *text, enum privacy privacy,
                              bool typed)
{
    struct pseudonyms *names = &redactor->names;
    bool is_name = privacy < COUNT_OF(secrets);
    if (!text || privacy == PRIVACY_PUBLIC)
        return text;
    if (redactor->learning) {
        /* An option's hosts are a list with ranges, and no name as they stand. */
        if (is_name && !(typed && privacy == PRIVACY_HOST))
            pseudonyms_learn(names, secrets[privacy], text);
        if (typed)
            learn_typed(names, text, privacy == PRIVACY_HOST || privacy == PRIVACY_ENDPOINT);
        else if (privacy == PRIVACY_ENDPOINT)
            learn_host_of(names, text);
        else if (privacy == PRIVACY_WORDS)
            learn_from_errors(names, text);
        return text;
    }
    if (typed || privacy == PRIVACY_DROPPED)
        return typed ? "redacted" : NULL;
    if (is_name)
        return arena_text(pseudonyms_of(names, secrets[privacy], text));
    AUTO_TEXT struct text rewritten = {0};
    pseudonyms_rewrite(names, text, &rewritten);
    return arena_text(text_string(&rewritten));
}

/* Gives a new value. An unknown field is treated as a known one of its name would be. */
static json_t *visit_json(struct redactor *redactor, json_t *value, enum privacy privacy,
                          bool typed)
{
    if (json_is_string(value))
        return doc_string(visit_text(redactor, json_string_value(value), privacy, typed));
    json_t *copy = json_copy(value), *member;
    const char *key;
    DOC_EACH(item, value)
        json_array_set_new(copy, item_index, visit_json(redactor, item, privacy, typed));
    json_object_foreach(value, key, member) {
        const struct field *field =
            typed ? record_field(options_type(), key) : map_get(&redactor->fields, key, NULL);
        bool is_text = field && (field->kind == KIND_TEXT || field->kind == KIND_TEXTS);
        json_t *visited = visit_json(redactor, member, is_text ? field->privacy : PRIVACY_WORDS,
                                     typed || text_equal(key, "options"));
        if (json_object_set_new(copy, key, visited) < 0)
            json_object_del(copy, key);
    }
    return copy;
}

static void visit_record(struct redactor *redactor, const struct record_type *type, void *record);

/* A record may stand in two places, and a second visit would rename the pseudonyms. */
static void *visit_shared(struct redactor *redactor, const struct record_type *type, void *record)
{
    if (!redactor->learning)
        record = record_copy(type, record);
    visit_record(redactor, type, record);
    return record;
}

static void visit_list(struct redactor *redactor, const struct field *field, struct list *list)
{
    struct list visited = {0};
    EACH(item, *list) {
        if (field->kind == KIND_TEXTS)
            PUSH(visited, (void *)visit_text(redactor, item, field->privacy, false));
        else
            PUSH(visited, visit_shared(redactor, field->type(), item));
    }
    *list = visited;
}

static void visit_record(struct redactor *redactor, const struct record_type *type, void *record)
{
    for (const struct field *field = type->fields; field->name; field++) {
        void *member = field_in(field, record);
        const char **text = member;
        json_t **json = member;
        void **pointer = member;
        if (field->kind == KIND_TEXT)
            *text = visit_text(redactor, *text, field->privacy, false);
        else if (field->kind == KIND_TEXTS || field->kind == KIND_LIST)
            visit_list(redactor, field, member);
        else if (field->kind == KIND_NESTED || field->kind == KIND_INLINE)
            visit_record(redactor, field->type(), member);
        else if (field->kind == KIND_POINTER && *pointer)
            *pointer = visit_shared(redactor, field->type(), *pointer);
        else if (field->kind == KIND_RAW && *json) /* only `options` are */
            *json = arena_json(visit_json(redactor, *json, PRIVACY_WORDS, true));
    }
    struct record_base *base = record;
    if (base->unknown)
        base->unknown = arena_json(visit_json(redactor, base->unknown, PRIVACY_WORDS, false));
}

/* Where tables differ about a name, the field that hides the most counts. */
static void index_fields(struct map *fields, const struct record_type *type)
{
    for (const struct field *field = type->fields; field->name; field++) {
        const struct field *known = map_get(fields, field->name, NULL);
        if (field->type && field->kind != KIND_POINTER)
            index_fields(fields, field->type());
        else if ((field->kind == KIND_TEXT || field->kind == KIND_TEXTS) &&
                 (!known || field->privacy < known->privacy))
            map_put(fields, field->name, NULL, field);
    }
}

void result_redact(struct result *result, const struct options *options,
                   const struct strlist *words)
{
    struct redactor redactor = {.learning = true};
    index_fields(&redactor.fields, result_type());
    visit_record(&redactor, result_type(), result);
    json_auto_t *given = options_to_json(options);
    json_decref(visit_json(&redactor, given, PRIVACY_WORDS, true));
    for (size_t i = 0; i < words->count; i++)
        learn_typed(&redactor.names, words->items[i], strstr(words->items[i], "://") != NULL);
    pseudonyms_number(&redactor.names);

    redactor.learning = false;
    visit_record(&redactor, result_type(), result);
    result->redacted = true;
    pseudonyms_free(&redactor.names);
    map_free(&redactor.fields);
}
