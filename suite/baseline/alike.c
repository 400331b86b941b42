#include "suite/baseline/alike.h"

#include <inttypes.h>
#include <math.h>

#include "core/units.h"

/* Starting threads and draining queues take milliseconds, which must stay a small share. */
#define SHORTEST_WRITE_SECONDS 0.1
/* In less, TCP's slow start lowers the figure: docs/network.md. */
#define SHORTEST_TRANSFER_SECONDS 0.25

static const char *load_of(const struct loaded_drive *loaded)
{
    const struct drive_method *method = &loaded->window->method;
    return arena_printf("%" PRIu64 " streams of %s %s blocks at depth %" PRIu64 ", by %s%s",
                        loaded->drive->streams, method->pattern ? method->pattern : "sequential",
                        units_binary(method->block_size).text, method->depth,
                        method->engine ? method->engine : "an unknown engine",
                        loaded->raw ? " on the raw device" : "");
}

static const char *difference(const struct loaded_drive *then, const struct loaded_drive *now)
{
    if (!text_equal(load_of(then), load_of(now)))
        return arena_printf("it had %s then, and has %s now", load_of(then), load_of(now));
    if (then->window->combined && then->drive->run && then->drive->run != then->window->run)
        return "it was not measured then in one window with its neighbours";
    if (now->window->drives.count > then->window->drives.count)
        return "it shares its node with more busy drives now than it did then";
    return NULL;
}

/* A figure's series and so its burst and sustained rates end before the flush. */
static double before_flush(const struct figure *figure, double rate)
{
    double share = figure->seconds > 0 ? figure->flush_seconds / figure->seconds : 0;
    return share < 1 ? rate / (1 - share) : rate;
}

/*
 * A baseline writes little, so more of it fits in a write cache, and its flush weighs more. This is
 * the rate at which the qualification would have written and flushed the same bytes.
 */
static struct expectation short_write(const struct figure *then, const struct figure *now)
{
    bool fell = then->cliff_seconds > 0 && then->burst_bytes_per_second > 0;
    if (!fell && now->cliff_seconds > 0 && now->total_bytes > then->total_bytes)
        return (struct expectation){.doubt =
                                        "its writes outlast its cache now, and ended sooner then"};
    double cached = fell ? fmin(now->bytes, then->burst_bytes_per_second * then->cliff_seconds) : 0;
    double seconds = (now->bytes - cached) / before_flush(then, figure_rate(then));
    if (fell)
        seconds += cached / then->burst_bytes_per_second;
    if (seconds < SHORTEST_WRITE_SECONDS)
        return (struct expectation){.doubt = "its writes are over too soon; raise --write-budget"};
    seconds += fmin(then->flush_seconds, now->flush_seconds);
    return (struct expectation){.bytes_per_second = now->bytes / seconds};
}

static struct expectation unless_held_back(struct expectation expected, const struct figure *then)
{
    if (!expected.doubt && (then->cpu_bound || then->contended))
        expected.doubt = "a busy CPU or other work held it back then";
    return expected;
}

struct expectation alike_drive(const struct loaded_drive *then, const struct loaded_drive *now,
                               enum io io)
{
    const struct figure *figure = &then->drive->io[io];
    struct expectation expected = {.bytes_per_second = figure_rate(figure),
                                   .doubt = difference(then, now)};
    if (expected.doubt)
        return (struct expectation){.doubt = expected.doubt};
    if (expected.bytes_per_second <= 0)
        return (struct expectation){.doubt = arena_printf("it has no %s figure then", io_keys[io])};
    if (io == IO_WRITE)
        expected = short_write(figure, &now->drive->write);
    if (!expected.doubt && now->window->drives.count < then->window->drives.count)
        expected.doubt = "it shared its node with more busy drives then";
    return unless_held_back(expected, figure);
}

struct expectation alike_link(const struct net_link *then, const struct net_link *now,
                              double budget_bytes)
{
    double rate = figure_rate(&then->rate);
    if (then->streams != now->streams || then->copy != now->copy)
        return (struct expectation){.doubt = "it had other --streams or --copy then"};
    if (budget_bytes < rate * SHORTEST_TRANSFER_SECONDS)
        return (struct expectation){.doubt = "its transfer is over too soon; raise --net-budget"};
    return unless_held_back((struct expectation){.bytes_per_second = rate}, &then->rate);
}
