/*
 * The tables of mc support perf and mc admin speedtest, put into the shape of its JSON with the
 * rates as they were printed. mc draws a table again as a test goes on, so the last row counts.
 */
#include <string.h>

#include "report/import/scan.h"

enum table { OTHER_TABLE, NETWORK_TABLE, DRIVE_TABLE };

struct reader {
    struct source *source;
    enum table table;
    bool serial;
    json_t *network, *drives, *objects;
    struct map node_by_name; /* of `network` */
    json_t *servers;         /* of the operation that --verbose is going through */
};

static void take_command(void *state, struct pasted_command *command)
{
    struct reader *reader = state;
    reader->table = OTHER_TABLE;
    reader->serial |= strlist_has(&command->words, "--serial");
}

static void take_header(void *state, const char *const *field)
{
    struct reader *reader = state;
    struct fields ignored;
    reader->table = OTHER_TABLE;
    if (scan_match(field[0], "RX TX", &ignored))
        reader->table = NETWORK_TABLE;
    else if (scan_match(field[0], "PATH READ WRITE", &ignored))
        reader->table = DRIVE_TABLE;
}

/* Site replication and the client's test have tables that look like the network's. */
static void take_other_header(void *state, const char *const *field)
{
    (void)field;
    ((struct reader *)state)->table = OTHER_TABLE;
}

static void set_failure(json_t *object, const char *rest)
{
    const char *why = strstr(rest, "Err: ");
    if (why)
        doc_set_str(object, "error", why + strlen("Err: "));
}

static json_t *add_server(json_t *servers, const char *endpoint)
{
    json_t *server = json_object();
    size_t cut = text_ends(endpoint, "...") ? strlen("...") : 0; /* mc shortens long ones */
    AUTO_FREE char *name = xstrndup(endpoint, strlen(endpoint) - cut);
    doc_set_str(server, "endpoint", name);
    json_array_append_new(servers, server);
    return server;
}

static void take_node(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (reader->table != NETWORK_TABLE)
        return;
    json_t *server = map_get(&reader->node_by_name, field[0], NULL);
    if (!server) {
        server = add_server(reader->network, field[0]);
        map_put(&reader->node_by_name, field[0], NULL, server);
    }
    doc_set_str(server, "rx", field[1]);
    doc_set_str(server, "tx", field[2]);
    set_failure(server, field[3]);
}

/* Each row stands as a server with one drive. */
static void take_drive(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (reader->table != DRIVE_TABLE)
        return;
    json_t *drive = json_object();
    doc_set_str(drive, "path", field[1]);
    doc_set_str(drive, "readThroughput", field[2]);
    doc_set_str(drive, "writeThroughput", field[3]);
    set_failure(drive, field[2]);
    json_object_set_new(add_server(reader->drives, field[0]), "perf", json_pack("[o]", drive));
}

static void set_rates(json_t *holder, const char *throughput, const char *objects)
{
    doc_set_str(holder, "throughput", throughput);
    doc_set_real(holder, "objectsPerSec", scan_number(objects));
}

static bool is_operation(const char *word)
{
    return text_equal(word, "PUT") || text_equal(word, "GET");
}

static void take_operation(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (!is_operation(field[0]))
        return;
    if (doc_get(reader->objects, field[0]) && doc_get(reader->objects, "threads")) {
        source_skip(reader->source, "mc's object test ran again, and only the last one counts; "
                                    "keep each in a file of its own");
        json_object_clear(reader->objects);
    }
    json_t *operation = json_pack("{s[]}", "servers");
    set_rates(operation, field[1], field[2]);
    json_object_set_new(reader->objects, field[0], operation);
    reader->servers = NULL;
    reader->table = OTHER_TABLE;
}

static void take_settings(void *state, const char *const *field)
{
    struct reader *reader = state;
    doc_set_real(reader->objects, "objectSize", scan_quantity(field[1], 1000).value);
    doc_set_real(reader->objects, "threads", scan_number(field[2]));
}

static void take_title(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (is_operation(field[0]))
        reader->servers = doc_get(doc_get(reader->objects, field[0]), "servers");
    else if (text_starts(field[1], "✗") && strcasestr(field[0], "perf"))
        source_skip_failed(reader->source, NULL, NULL, arena_printf("mc's %.40s", field[0]),
                           field[1] + strlen("✗"));
    else if (text_starts(field[0], "http") && reader->table != OTHER_TABLE)
        source_skip(reader->source, "mc's table is cut or damaged at: %.20s:%.200s", field[0],
                    field[1]);
}

static void take_server(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (!reader->servers || !text_ends(field[0], ":"))
        return;
    AUTO_FREE char *endpoint = xstrndup(field[0], strlen(field[0]) - 1);
    json_t *server = add_server(reader->servers, endpoint);
    set_rates(server, field[1], field[2]);
    set_failure(server, field[3]);
}

static void take_rates(void *state, const char *const *field)
{
    if (is_operation(field[0]))
        take_operation(state, field);
    else
        take_server(state, field);
}

static const struct line_pattern lines[] = {
    {"%w: %q, %n objs/s", take_operation},
    {"%w %q %n objs/s %s", take_rates},
    {"%w %q %q %s", take_node},
    {"%w %w %q %q", take_drive},
    {"%w %w ✗ %s", take_drive},
    {"NODE %s", take_header},
    {"ENDPOINT ", take_other_header},
    {"%s drives, %q objects, %n threads", take_settings},
    {"%w: %s", take_title},
    {0},
};

void mc_text_import(struct source *source, const struct text *text)
{
    const struct scanner scanner = {SCAN_WORDS("objs/s", "NODE", "Node ", "(Err: "),
                                    SCAN_WORDS("mc", "mcli"), take_command, lines};
    struct reader reader = {source, .network = json_array(), .drives = json_array(),
                            .objects = json_object()};
    json_auto_t *root = json_pack("{s{so}s{so}so}", "network", "servers", reader.network, "drive",
                                  "servers", reader.drives, "object", reader.objects);
    scan_text(text, &scanner, &reader);
    map_free(&reader.node_by_name);
    int rc = mc_read_tests(source, root, reader.serial);
    if (rc < 0 && rc != -ENOMSG)
        source_leave_out(source, NULL, NULL);
}
