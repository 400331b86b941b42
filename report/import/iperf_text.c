/*
 * The text of iperf 2 and 3, from the client or the server. iperf3 marks its last rows "sender"
 * and "receiver". In iperf 2, a stream's last row is the one that covers all of its time.
 */
#include <math.h>
#include <string.h>

#include "core/map.h"
#include "report/import/iperf.h"
#include "report/import/scan.h"

/* Where a server listens by default, for text that lacks its greeting. */
#define IPERF2_PORT 5001
#define IPERF3_PORT 5201
/* A server's last interval can end a little after its summary does. */
#define WHOLE_RUN_SHARE 0.9

/* A stream, or the sum of all that go one way. */
struct flow {
    const char *local, *remote;
    bool sending, starred;
    bool finished; /* `rate` is of the whole test */
    struct printed rate;
    double seconds;
    uint64_t streams, retransmits;
};

struct run {
    struct pasted_command command;
    const char *asked, *protocol;
    bool third, server, reverse;
    bool window_shown; /* iperf3 shows the congestion window only where it sends */
    bool quoting;      /* within the server's output, which the client repeats */
    bool has_rows;
    struct LIST_OF(struct flow) streams;
    struct map stream_by_id;
    struct flow sums[2]; /* by `sending` */
};

struct reader {
    struct source *source;
    double listening_port;
    struct run run;
};

static double target_bits(const struct pasted_command *command)
{
    const char *rate =
        pasted_option(command, SCAN_WORDS("-b", "--bitrate", "--bandwidth", "--fq-rate"));
    return rate ? scan_number(rate) : 0;
}

static void add_flow(struct source *source, const struct run *run, const struct flow *flow,
                     bool duplex)
{
    struct iperf_link link = {
        .local = flow->local,
        .remote = flow->remote,
        .asked = run->asked ? run->asked : flow->remote,
        .own_name = run->command.host,
        .protocol = run->protocol,
        .sending = flow->sending,
        .duplex = duplex,
        .streams = flow->streams,
        .target_bits = target_bits(&run->command),
        .has_retransmits = flow->retransmits > 0,
        .retransmits = flow->retransmits,
        .rate = figures_rounded(flow->rate),
    };
    link.rate.seconds = flow->seconds;
    if (flow->finished || run->protocol)
        iperf_add_link(source, &link);
    else
        source_skip(source,
                    "%s's text has no last row with the rate received; let the test "
                    "finish, and keep all that the client prints",
                    source->tool);
}

/* One link for each peer and direction: iperf 2's server takes several clients at once. */
static void add_links(struct source *source, const struct run *run)
{
    struct LIST_OF(struct flow) links = {0};
    AUTO_MAP struct map by_peer = {0};
    size_t ways[2] = {0, 0};
    EACH(stream, run->streams) {
        const char *way = stream->sending ? "to" : "from";
        struct flow *link = map_get(&by_peer, way, stream->remote);
        if (!link) {
            link = APPEND(links);
            *link = (struct flow){stream->local, stream->remote, stream->sending, .finished = true};
            map_put(&by_peer, way, stream->remote, link);
            ways[stream->sending]++;
        }
        link->streams++;
        link->retransmits += stream->retransmits;
        link->finished &= stream->finished;
        link->seconds = fmax(link->seconds, stream->seconds);
        link->rate.value += stream->rate.value;
        link->rate.margin += stream->rate.margin;
    }
    EACH(link, links) {
        const struct flow *sum = &run->sums[link->sending];
        if (sum->finished && (run->third || links.count == 1)) {
            link->rate = sum->rate;
            link->seconds = sum->seconds;
            link->finished = true;
        }
        add_flow(source, run, link, ways[0] && ways[1]);
    }
}

static void clear_run(struct run *run)
{
    pasted_command_free(&run->command);
    map_free(&run->stream_by_id);
    *run = (struct run){0};
}

static void finish_run(struct reader *reader)
{
    reader->source->tool = reader->run.third ? "iperf3" : "iperf";
    add_links(reader->source, &reader->run);
    clear_run(&reader->run);
}

/* The run that a line of greeting belongs to: after rows, it begins the next. */
static struct run *opening(struct reader *reader)
{
    if (reader->run.has_rows && !reader->run.quoting)
        finish_run(reader);
    return &reader->run;
}

static void take_command(void *state, struct pasted_command *command)
{
    struct reader *reader = state;
    finish_run(reader);
    pasted_command_move(&reader->run.command, command);
    reader->run.reverse = pasted_option(&reader->run.command, SCAN_WORDS("-R", "--reverse"));
}

static void take_client(void *state, const char *const *field)
{
    struct reader *reader = state;
    reader->run.quoting = false;
    struct run *run = opening(reader);
    run->asked = arena_text(field[0]);
    if (text_equal(field[1], "UDP"))
        run->protocol = "UDP";
}

static void take_listening(void *state, const char *const *field)
{
    ((struct reader *)state)->listening_port = scan_number(field[1]);
}

static void take_accepted(void *state, const char *const *field)
{
    (void)field;
    struct run *run = opening(state);
    run->server |= !run->quoting;
}

static void take_reverse(void *state, const char *const *field)
{
    (void)field;
    opening(state)->reverse = true;
}

static void take_server_output(void *state, const char *const *field)
{
    (void)field;
    ((struct reader *)state)->run.quoting = true;
}

static struct flow *add_stream(struct run *run, const char *id, struct flow stream)
{
    struct flow *added = APPEND(run->streams);
    *added = stream;
    map_put(&run->stream_by_id, id, NULL, added);
    return added;
}

/* Without the interface after a %, which only one end would show. */
static const char *address_of(const char *text)
{
    return arena_printf("%.*s", (int)strcspn(text, "%"), text);
}

static void take_stream(void *state, const char *const *field)
{
    struct reader *reader = state;
    struct run *run = opening(reader);
    if (run->quoting || scan_number(field[2]) == 0) /* port 0: it did not connect */
        return;
    run->third |= text_equal(field[3], "to");
    run->server |= run->third && scan_number(field[2]) == IPERF3_PORT;
    struct flow stream = {address_of(field[1]), address_of(field[4]), .starred = *field[0] == '*'};
    /* With -d, iperf 2's server stars the stream that it opens itself, and calls it reversed. */
    bool reversed = strstr(field[5], "(reverse)") && !stream.starred;
    bool accepted = scan_number(field[2]) == reader->listening_port;
    stream.sending = run->third ? !run->server && !run->reverse : accepted == reversed;
    stream.starred |= reversed && !accepted;
    add_stream(run, field[0] + (*field[0] == '*'), stream);
}

static void take_header(void *state, const char *const *field)
{
    struct run *run = &((struct reader *)state)->run;
    if (strstr(field[0], "Jitter") || strstr(field[0], "Datagrams"))
        run->protocol = "UDP";
    run->third |= strstr(field[0], "Bitrate") || strstr(field[0], "Retr ");
    run->window_shown |= strstr(field[0], "Cwnd") && !run->quoting;
}

/* A row's stream. One whose greeting was not pasted is taken to be like the first. */
static struct flow *stream_of(struct run *run, const char *id)
{
    bool starred = *id == '*';
    struct flow *known = map_get(&run->stream_by_id, id, NULL);
    struct flow *plain = map_get(&run->stream_by_id, id + starred, NULL);
    if (known || (plain && plain->starred))
        return known ? known : plain;
    if (plain) /* iperf 2's --full-duplex: the other way on the same socket */
        return add_stream(run, id,
                          (struct flow){plain->local, plain->remote, .sending = !plain->sending});
    struct flow stream = {"", "", .sending = !run->reverse && !starred};
    if (run->streams.count) {
        const struct flow *first = run->streams.items[0];
        stream = (struct flow){first->local, first->remote, .sending = first->sending};
    }
    return add_stream(run, id, stream);
}

/* The fields are the stream, its role if any, the start, the end, bytes, the rate and the rest. */
static void take_role_row(void *state, const char *const *field)
{
    struct reader *reader = state;
    struct run *run = &reader->run;
    if (run->quoting)
        return;
    bool sum = text_starts(field[0], "SUM");
    bool sender = strstr(field[6], "sender"), receiver = strstr(field[6], "receiver");
    run->third |= sender || receiver;
    struct flow *flow =
        sum && run->streams.count ? run->streams.items[0] : stream_of(run, field[0]);
    if (run->third && !sum && flow->finished) { /* the next test, pasted without its greeting */
        finish_run(reader);
        run->third = true;
        flow = stream_of(run, field[0]);
    }
    run->has_rows = true;
    bool sending = run->server ? run->window_shown : flow->sending;
    if (*field[1])
        sending = text_starts(field[1], "TX");
    if (sum)
        flow = &run->sums[sending];
    flow->sending = sending;

    struct fields count;
    if (sender && scan_match(field[6], "%n", &count))
        flow->retransmits = (uint64_t)fmin(scan_number(count.at[0]), UINT32_MAX);
    if (strstr(field[6], " ms "))
        run->protocol = "UDP"; /* its jitter */
    double end = scan_number(field[3]);
    bool whole = scan_number(field[2]) == 0 && end >= WHOLE_RUN_SHARE * flow->seconds;
    flow->seconds = fmax(flow->seconds, end);
    if (run->third && !receiver)
        return;
    flow->finished = run->third || whole;
    flow->rate = scan_quantity(field[5], 1024);
}

static void take_row(void *state, const char *const *field)
{
    take_role_row(state,
                  SCAN_WORDS(field[0], "", field[1], field[2], field[3], field[4], field[5]));
}

static void take_failure(void *state, const char *const *field)
{
    struct reader *reader = state;
    const struct run *run = &reader->run;
    bool idle = strstr(field[0], "the server has terminated");
    struct iperf_link test = {.local = "", .asked = "", .own_name = run->command.host};
    if (run->streams.count) {
        test.local = run->streams.items[0]->local;
        test.asked = run->streams.items[0]->remote;
    }
    const char *typed = pasted_option(&run->command, SCAN_WORDS("-c", "--client"));
    if (run->asked || typed)
        test.asked = run->asked ? run->asked : typed;
    reader->source->tool = "iperf";
    if (!idle)
        iperf_add_failure(reader->source, &test, field[0]);
    if (run->streams.count && run->streams.items[0]->finished)
        finish_run(reader);
    clear_run(&reader->run);
}

static const struct line_pattern lines[] = {
    {"Connecting to host %w, port", take_client},
    {"Client connecting to %w, %w port", take_client},
    {"Server listening on %w port %n", take_listening},
    {"Accepted connection from", take_accepted},
    {"Reverse mode, remote host", take_reverse},
    {"Server output:", take_server_output},
    {"[ ID]%s", take_header},
    {"[ %w] local %w port %n connected %w %w port %s", take_stream},
    {"[ %w][%w] %n - %n sec %q %q %s", take_role_row},
    {"[ %w] %n - %n sec %q %q %s", take_row},
    {"iperf3: error - %s", take_failure},
    {"iperf3: interrupt - %s", take_failure},
    {"tcp connect failed: %s", take_failure},
    {"connect failed: %s", take_failure},
    {0},
};

void iperf_text_import(struct source *source, const struct text *text)
{
    const struct scanner scanner = {
        SCAN_WORDS("iperf3: ", "bits/sec", "Bytes/sec", "onnecting to "),
        SCAN_WORDS("iperf3", "iperf", "iperf2", "iperf3.exe"), take_command, lines};
    struct reader reader = {.source = source, .listening_port = IPERF2_PORT};
    scan_text(text, &scanner, &reader);
    finish_run(&reader);
}
