/* The file of `minio server --config`, in its versions v1 and v2. */
#include <string.h>
#include <yaml.h>

#include "core/limits.h"
#include "measure/minio/forms.h"

#define MOST_DEPTH 16       /* MinIO's own layout is four deep */
#define MOST_ALIASES 1000   /* with anchors: libyaml searches all of them for each */
#define MOST_ENTRIES 100000 /* room for the most drives, listed one by one */

struct reader {
    yaml_document_t document;
    size_t volumes, volume_bytes; /* an alias counts each time that it is used */
    struct error *err;
};

static const char *after_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

/* The line's quoting and indentation, or SIZE_MAX if only a comment or a code fence follows. */
static size_t margin_of(const char *line)
{
    size_t margin = strspn(line, QUOTING_MARKS);
    return strchr("\n#`", line[margin]) ? SIZE_MAX : margin;
}

/* Indentation has a meaning here, so only what all lines share is taken off. */
static void remove_margin(const char *text, struct text *out)
{
    size_t shared = SIZE_MAX;
    for (const char *line = text; *line; line = after_line(line))
        if (margin_of(line) < shared)
            shared = margin_of(line);
    text_add(out, "");
    for (const char *line = text; *line; line = after_line(line)) {
        if (margin_of(line) != SIZE_MAX)
            text_add_bytes(out, line + shared, strcspn(line + shared, "\n"));
        text_add(out, "\n");
    }
}

static void start_parser(yaml_parser_t *parser, const struct text *text)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)text->data, text->length);
}

/* libyaml's messages are fixed texts, which quote nothing. */
static int not_yaml(const yaml_parser_t *parser, struct error *err)
{
    return error_set(err, EINVAL, "it sets no MINIO_ variable, and is not YAML: line %zu: %s",
                     parser->problem_mark.line + 1, parser->problem ? parser->problem : "?");
}

static bool has_anchor(const yaml_event_t *event)
{
    return event->type == YAML_ALIAS_EVENT ||
           (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
           (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
           (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

/* A pass that keeps nothing, and stops at the first thing past a limit. */
static int check_limits(const struct text *text, struct error *err)
{
    /* libyaml compares each of these with all before it, and gives no event until the last. */
    if (strstr(text->data, "%TAG"))
        return error_set(err, EINVAL, "it has a %%TAG directive, which MinIO has no use for");
    __attribute__((cleanup(yaml_parser_delete))) yaml_parser_t parser;
    start_parser(&parser, text);
    size_t depth = 0, aliases = 0, entries = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event))
            return not_yaml(&parser, err);
        type = event.type;
        aliases += has_anchor(&event);
        yaml_event_delete(&event);
        depth += type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        if (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT)
            depth--;
        else
            entries++;
        if (depth > MOST_DEPTH)
            return error_set(err, E2BIG, "it is nested deeper than the limit of %d", MOST_DEPTH);
        if (aliases > MOST_ALIASES)
            return error_set(err, E2BIG, "it has more anchors and aliases than the limit of %d",
                             MOST_ALIASES);
        if (entries > MOST_ENTRIES)
            return error_set(err, E2BIG, "it has more entries than the limit of %d", MOST_ENTRIES);
    }
    return 0;
}

static size_t line_of(const yaml_node_t *node)
{
    return node->start_mark.line + 1;
}

/* NULL for what is absent, empty or no scalar. */
static const char *text_of(const yaml_node_t *node)
{
    bool has_text = node && node->type == YAML_SCALAR_NODE && node->data.scalar.length;
    return has_text ? (const char *)node->data.scalar.value : NULL;
}

static bool is_filled_list(const yaml_node_t *node)
{
    return node && node->type == YAML_SEQUENCE_NODE &&
           node->data.sequence.items.top > node->data.sequence.items.start;
}

/* Finds the value of each of `count` keys. One that is absent stays NULL. */
static int find_values(struct reader *reader, const yaml_node_t *map, const char *const *keys,
                       size_t count, const yaml_node_t **values)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return 0;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&reader->document, pair->key);
        if (text_equal(text_of(key), "<<"))
            return error_set(reader->err, EINVAL, "line %zu: write out what << merges in",
                             line_of(key));
        for (size_t i = 0; i < count; i++) {
            if (!text_equal(text_of(key), keys[i]))
                continue;
            if (values[i])
                return error_set(reader->err, EINVAL, "line %zu: %s is given twice", line_of(key),
                                 keys[i]);
            values[i] = yaml_document_get_node(&reader->document, pair->value);
        }
    }
    return 0;
}

static int read_volumes(struct reader *reader, const yaml_node_t *list, struct pool_values *pool)
{
    for (const yaml_node_item_t *item = list->data.sequence.items.start;
         item < list->data.sequence.items.top; item++) {
        const yaml_node_t *node = yaml_document_get_node(&reader->document, *item);
        const char *value = text_of(node) ? text_of(node) : "";
        if (minio_check_volume(value, line_of(node), reader->err) < 0)
            return -EINVAL;
        reader->volume_bytes += strlen(value);
        if (++reader->volumes > LIMIT_DRIVES || reader->volume_bytes > LIMIT_LIST_FILE_BYTES)
            return error_set(reader->err, E2BIG, "its volumes are past the limit of %d, or %u MiB",
                             LIMIT_DRIVES, LIMIT_LIST_FILE_BYTES >> 20);
        PUSH(pool->values, arena_text(value));
    }
    return 0;
}

/* In v1 a pool is the list of its volumes. In v2 that list is its `args`. */
static int read_pool(struct reader *reader, const yaml_node_t *node, bool v2,
                     struct pool_values *pool)
{
    enum { ARGS, SET_DRIVE_COUNT };
    static const char *const keys[] = {"args", "set-drive-count"};
    const yaml_node_t *values[COUNT_OF(keys)] = {0};
    if (find_values(reader, node, keys, COUNT_OF(keys), values) < 0)
        return -EINVAL;
    const yaml_node_t *list = v2 ? values[ARGS] : node, *count = values[SET_DRIVE_COUNT];
    if (!is_filled_list(list))
        return error_set(reader->err, EINVAL, "line %zu: a pool of version %s list of volumes",
                         line_of(node), v2 ? "v2 needs `args`, a" : "v1 must be a");
    if (text_of(count) && !minio_read_count(text_of(count), MOST_SET_DRIVES, &pool->set_size))
        return error_set(reader->err, EINVAL, "line %zu: set-drive-count is not a number up to %d",
                         line_of(count), MOST_SET_DRIVES);
    pool->listed = pool->interleaved = true;
    return read_volumes(reader, list, pool);
}

static int read_document(struct reader *reader, struct minio_config *config)
{
    enum { VERSION, POOLS, ADDRESS, ROOT_USER, ROOT_PASSWORD };
    static const char *const keys[] = {"version", "pools", "address", "rootUser", "rootPassword"};
    const yaml_node_t *values[COUNT_OF(keys)] = {0};
    const yaml_node_t *root = yaml_document_get_root_node(&reader->document);
    if (find_values(reader, root, keys, COUNT_OF(keys), values) < 0)
        return -EINVAL;
    if (!is_filled_list(values[POOLS]))
        return error_set(reader->err, EINVAL,
                         "it has neither MINIO_VOLUMES, as /etc/default/minio has, nor a list of "
                         "`pools`, as MinIO's YAML has");
    bool v2 = text_equal(text_of(values[VERSION]), "v2");
    if (!v2 && !text_equal(text_of(values[VERSION]), "v1"))
        return error_set(reader->err, EINVAL, "its `version` must be v1 or v2");
    for (const yaml_node_item_t *item = values[POOLS]->data.sequence.items.start;
         item < values[POOLS]->data.sequence.items.top; item++) {
        const yaml_node_t *pool = yaml_document_get_node(&reader->document, *item);
        int rc = read_pool(reader, pool, v2, APPEND(config->pools));
        if (rc < 0)
            return rc;
    }
    config->address = arena_text(text_of(values[ADDRESS]));
    config->root_user = arena_text(text_of(values[ROOT_USER]));
    config->root_password = arena_text(text_of(values[ROOT_PASSWORD]));
    return 0;
}

int minio_read_yaml(const char *text, struct minio_config *config, struct error *err)
{
    AUTO_TEXT struct text plain = {0};
    remove_margin(text, &plain);
    int rc = check_limits(&plain, err);
    if (rc < 0)
        return rc;
    __attribute__((cleanup(yaml_parser_delete))) yaml_parser_t parser;
    start_parser(&parser, &plain);
    struct reader reader = {.err = err};
    if (!yaml_parser_load(&parser, &reader.document))
        return not_yaml(&parser, err);
    rc = read_document(&reader, config);
    yaml_document_delete(&reader.document);
    return rc;
}
