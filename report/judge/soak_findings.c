/* Holds each direction of each soaked part against its own start, and then against its peers. */
#include <math.h>

#include "core/stats.h"
#include "core/units.h"
#include "report/judge/analysis.h"

/* One pause can spoil two laps, where it straddles them. */
#define STRETCH_LAPS 3
/* A part that is slow in this share of its laps is slow, even if never for long. */
#define SCATTERED_SHARE 0.25

struct subject {
    const struct analysis *analysis;
    const struct soak_part *part;
    size_t side;
    double began;               /* its rate at the start */
    struct numbers slow_laps;   /* in which it was past the tolerance of that */
    struct peer_view peers;     /* in those laps */
    size_t fell_at;             /* the lap that began its first stretch of those, or the first */
    bool ended_slow;            /* in its last two laps, which are too few to fail it */
    bool fell, held_back, lags; /* `held_back`: without that, it might not have fallen */
};

struct subjects LIST_OF(struct subject);

static struct soak_rates *rates_of(const struct soak_part *part, size_t side)
{
    return (struct soak_rates *)(part->path ? &part->io[side] : &part->way[side]);
}

static const struct numbers *laps_of(const struct subject *subject)
{
    return &rates_of(subject->part, subject->side)->bytes_per_second;
}

static bool is_write(const struct subject *subject)
{
    return subject->part->path && subject->side == IO_WRITE;
}

static void summarise(struct soak_rates *rates)
{
    AUTO_FREE double *known = xcalloc(rates->bytes_per_second.count + 1, sizeof *known);
    size_t count = 0;
    for (size_t i = 0; i < rates->bytes_per_second.count; i++)
        if (rates->bytes_per_second.items[i] > 0)
            known[count++] = rates->bytes_per_second.items[i];
    size_t few = count < STRETCH_LAPS ? count : STRETCH_LAPS;
    double last[STRETCH_LAPS];
    for (size_t i = 0; i < few; i++)
        last[i] = known[count - 1 - i];
    rates->last_bytes_per_second = stats_median(last, few);
    rates->first_bytes_per_second = stats_median(known, few);
    stats_sort(known, count);
    rates->lowest_bytes_per_second = known[0];
}

/* Those that were in the same laps. A host's drives share its CPUs, its controller and its air. */
static bool are_kin(const struct subject *a, const struct subject *b)
{
    const struct soak_part *x = a->part, *y = b->part;
    bool lone_drives = x->parts_at_once == 1 && y->parts_at_once == 1;
    return x->run == y->run && a->side == b->side &&
           (!x->path || lone_drives || text_equal(x->host, y->host));
}

/* A drive may be slow from the first lap on. It should have kept as much as its kin did. */
static double expected_at_start(const struct subject *subject, const struct subjects *all)
{
    const struct soak_rates *own = rates_of(subject->part, subject->side);
    if (own->window_bytes_per_second <= 0 || is_write(subject))
        return own->first_bytes_per_second;
    AUTO_FREE double *kept = xcalloc(all->count, sizeof *kept);
    size_t count = 0;
    EACH(other, *all) {
        const struct soak_rates *rates = rates_of(other->part, other->side);
        if (other != subject && are_kin(subject, other) && rates->window_bytes_per_second > 0)
            kept[count++] = rates->first_bytes_per_second / rates->window_bytes_per_second;
    }
    return fmax(own->first_bytes_per_second,
                own->window_bytes_per_second * fmin(1, stats_median(kept, count)));
}

static bool has_lap(const struct numbers *laps, double lap)
{
    for (size_t i = 0; i < laps->count; i++)
        if (laps->items[i] == lap)
            return true;
    return false;
}

static bool was_held_back(const struct subject *subject, size_t lap)
{
    const struct soak_rates *rates = rates_of(subject->part, subject->side);
    return has_lap(&rates->cpu_bound_laps, (double)lap) ||
           has_lap(&rates->contended_laps, (double)lap);
}

/* Sets `slow_laps`, and tells whether they are more than chance. */
static bool find_fall(struct subject *subject, bool with_held_back)
{
    const struct numbers *rates = laps_of(subject);
    double line = subject->analysis->settings.floor * subject->began;
    size_t measured = 0, in_a_row = 0, longest = 0;
    subject->slow_laps = (struct numbers){0};
    for (size_t lap = 0; lap < rates->count; lap++) {
        double rate = rates->items[lap];
        bool held_back = !with_held_back && was_held_back(subject, lap);
        enum side side = interval_side((struct interval){rate, rate, rate, held_back}, line);
        measured += side != SIDE_UNKNOWN;
        if (side == SIDE_CLEAR)
            in_a_row = 0;
        if (side != SIDE_PAST)
            continue;
        numbers_add(&subject->slow_laps, (double)lap);
        if (++in_a_row <= longest)
            continue;
        longest = in_a_row;
        if (longest == 1 || longest == STRETCH_LAPS)
            subject->fell_at = (size_t)subject->slow_laps.items[subject->slow_laps.count - longest];
    }
    subject->ended_slow = in_a_row == STRETCH_LAPS - 1 && !is_write(subject);
    double scattered = fmax(2 * STRETCH_LAPS, SCATTERED_SHARE * (double)measured);
    return longest >= STRETCH_LAPS || (double)subject->slow_laps.count >= scattered;
}

/* The median of those of `laps` in which it has a rate, or 0. */
static double rate_in(const struct subject *subject, const struct numbers *laps)
{
    const struct numbers *rates = laps_of(subject);
    AUTO_FREE double *found = xcalloc(laps->count + 1, sizeof *found);
    size_t count = 0;
    for (size_t i = 0; i < laps->count; i++)
        if (laps->items[i] < (double)rates->count && rates->items[(size_t)laps->items[i]] > 0)
            found[count++] = rates->items[(size_t)laps->items[i]];
    return stats_median(found, count);
}

/*
 * Parts are compared by the share of their own start that they kept. But how far writes fall
 * depends on how empty a cache was, and caches fill at different times. So writes are compared by
 * the rate that each drive of a model had at the end, or in those laps if that was lower.
 */
static void compare_with_kin(struct subject *subject, const struct subjects *all)
{
    struct peers peers = {.floor = subject->analysis->settings.floor};
    struct peer_view ignored;
    const char *model = subject->part->identity.model;
    EACH(other, *all) {
        const char *others = other->part->identity.model;
        double rate = are_kin(subject, other) ? rate_in(other, &subject->slow_laps) : 0;
        if (rate <= 0 || (is_write(subject) && model != others && !text_equal(model, others)))
            continue;
        double last = rates_of(other->part, other->side)->last_bytes_per_second;
        peers_add(&peers, xstrdup(""), is_write(subject) ? fmin(rate, last) : rate / other->began,
                  other == subject ? &subject->peers : &ignored);
    }
    peers_compare(&peers);
    subject->lags =
        subject->peers.count ? peers_lags(&subject->peers, peers.floor) : !is_write(subject);
}

static void add_sensors(struct finding *finding, const struct soak_part *part)
{
    const struct numbers *celsius = &part->temperature_celsius, *errors = &part->errors;
    if (celsius->count)
        finding_add_evidence(finding, "it was at %.0f C after the first lap, and %.0f C at most",
                             celsius->items[0], stats_largest(celsius->items, celsius->count));
    if (part->thermal_throttles)
        finding_add_evidence(finding, "times that it slowed itself for heat: %zu",
                             (size_t)part->thermal_throttles);
    if (errors->count && errors->items[errors->count - 1] > 0)
        finding_add_evidence(finding, "errors during the soak: %.0f",
                             errors->items[errors->count - 1]);
}

static const char *describe_fall(const struct subject *subject)
{
    static const char *const doings[2][2] = {{"sending", "receiving"}, {"writes", "reads"}};
    const struct soak_part *part = subject->part;
    size_t first = subject->fell_at;
    bool dated = first > 0 && first <= part->lap_end_seconds.count;
    double after = dated ? part->lap_end_seconds.items[first - 1] : 0;
    return arena_printf("%s fell from %s to %s after %s", doings[part->path != NULL][subject->side],
                        units_rate(subject->began).text,
                        units_rate(rate_in(subject, &subject->slow_laps)).text,
                        units_duration(round(after)).text);
}

/* A part's two directions are judged in a row, and make one finding if they have one cause. */
static struct finding *report(const struct subject *subject, enum finding_code code,
                              enum severity severity, const char *what)
{
    const struct soak_part *part = subject->part;
    const struct finding_list *findings = &subject->analysis->result->findings;
    struct finding *finding = findings->count ? findings->items[findings->count - 1] : NULL;
    if (finding && finding->derived && finding_is_of_soak(finding) && finding_is(finding, code) &&
        text_equal(finding->host, part->host) &&
        (!part->path || text_equal(finding->path, part->path))) {
        finding->message = arena_printf("%s; %s", finding->message, describe_fall(subject));
        finding->direction = NULL;
        return finding;
    }
    finding = analysis_finding(subject->analysis, code, part->host, part->path, "%s: %s", what,
                               describe_fall(subject));
    finding->severity = severity;
    finding->direction = part->path ? NULL : way_keys[subject->side];
    finding->interface = part->interface;
    finding->serial = part->identity.serial;
    finding->model = part->identity.model;
    finding->run = part->run;
    finding_add_evidence(finding, "it was slow in %zu of %zu laps", subject->slow_laps.count,
                         laps_of(subject)->count);
    add_sensors(finding, part);
    finding_mark_soaked(finding, 0);
    return finding;
}

/* It names no part. Its words are the same for all of a host's, so it is told once. */
static void report_cpu_bound(const struct subject *subject)
{
    struct finding *finding = analysis_finding(
        subject->analysis, FINDING_CPU_BOUND, subject->part->host, NULL,
        "its %s slowed in the soak while hwceil was short of CPU, so the soak cannot judge that",
        subject->part->path ? "drives" : "network");
    finding->remedy = "Stop other work on the host, lift any CPU limit, and soak again.";
    finding_mark_soaked(finding, 0);
}

/* One slow NIC takes something from all that it talks to. */
static bool kin_is_to_blame(const struct subject *subject, const struct subjects *all)
{
    EACH(other, *all)
        if (!subject->part->path && other->part->run == subject->part->run && other->lags)
            return true;
    return false;
}

/* What held back some of those that fell together may have held back all. Gives one, or NULL. */
static const struct subject *kin_held_back(const struct subject *subject,
                                           const struct subjects *all)
{
    if (subject->held_back)
        return subject;
    EACH(other, *all)
        if (other->held_back && are_kin(subject, other))
            return other;
    return NULL;
}

static bool was_short_of_cpu(const struct subject *subject)
{
    const struct soak_rates *rates = rates_of(subject->part, subject->side);
    for (size_t i = 0; i < subject->slow_laps.count; i++)
        if (has_lap(&rates->cpu_bound_laps, subject->slow_laps.items[i]))
            return true;
    return false;
}

static void report_fall(const struct subject *subject, const struct subjects *all)
{
    bool drive = subject->part->path != NULL;
    const struct subject *held = kin_held_back(subject, all);
    if (subject->lags) {
        report(subject, drive ? FINDING_SLOW_DRIVE : FINDING_SLOW_NIC, SEVERITY_FAIL,
               "it slowed in the soak");
    } else if (kin_is_to_blame(subject, all)) {
        return;
    } else if (held && was_short_of_cpu(held)) {
        report_cpu_bound(held);
    } else if (held) {
        report(subject, FINDING_UNSTEADY, SEVERITY_WARN, "it slowed in the soak beside other work")
            ->remedy = "Stop whatever else is using the host's drives or network, and soak again.";
    } else if (is_write(subject)) {
        report(subject, FINDING_WRITE_CLIFF, SEVERITY_WARN,
               "it slowed in the soak as a drive does when its cache fills");
    } else if (drive) {
        report(subject, FINDING_CONTROLLER, SEVERITY_FAIL, "all the drives slowed in the soak")
            ->remedy = "Look at what the drives share: the cooling, the power supply, and the HBA "
                       "or RAID card.";
    } else {
        report(subject, FINDING_FABRIC, SEVERITY_FAIL, "all the NICs slowed in the soak")->remedy =
            "Look at the switches and their uplinks. With only two hosts it may be either NIC.";
    }
}

static void report_slow_end(const struct subject *subject)
{
    if (was_short_of_cpu(subject))
        report_cpu_bound(subject);
    else
        report(subject, FINDING_UNSTEADY, SEVERITY_WARN, "it was slow as the soak ended")->remedy =
            "Soak for longer, to see whether it stays slow.";
}

static void judge_parts(const struct analysis *analysis, const struct soak_part_list *parts)
{
    struct subjects all = {0};
    EACH(part, *parts) {
        for (size_t side = 0; side < 2; side++) {
            summarise(rates_of(part, side));
            if (rates_of(part, side)->first_bytes_per_second > 0)
                *APPEND(all) = (struct subject){analysis, part, .side = side};
        }
    }
    EACH(subject, all) {
        subject->began = expected_at_start(subject, &all);
        subject->fell = find_fall(subject, false);
        subject->held_back = !subject->fell && find_fall(subject, true);
    }
    EACH(subject, all)
        if (subject->fell)
            compare_with_kin(subject, &all);
    EACH(subject, all)
        if (subject->fell || subject->held_back)
            report_fall(subject, &all);
        else if (subject->ended_slow)
            report_slow_end(subject);
}

void soak_findings_derive(const struct analysis *analysis)
{
    judge_parts(analysis, &analysis->result->soak.drives);
    judge_parts(analysis, &analysis->result->soak.nics);
}
