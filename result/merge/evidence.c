/* The rule: newer evidence about a part replaces older evidence that is no stronger. */
#include "result/merge/evidence.h"

#include <math.h>
#include <string.h>

#include "core/stats.h"

#define FALL_LAPS 3         /* the fewest slow laps that fail a part in a soak */
#define DEFAULT_SECONDS 10  /* of --duration, for a document that does not say */
#define STEADY_STRENGTH 1e6 /* more than the longest --duration */
#define ORDER(x, y) (((x) > (y)) - ((x) < (y)))

double run_strength(const struct result *run, bool of_drives)
{
    struct options options = result_options(run);
    double seconds = options.run.duration > 0 ? options.run.duration : DEFAULT_SECONDS;
    if (!of_drives)
        return options.net.net_budget ? 0 : seconds;
    bool steady = options.drive.steady || text_equal(options.run.profile, "acceptance");
    return seconds + (steady ? STEADY_STRENGTH : 0);
}

static int by_text(const char *a, const char *b)
{
    return a && b ? strverscmp(a, b) : ORDER(a != NULL, b != NULL);
}

static int by_part(const void *a, const void *b)
{
    const struct evidence *x = a, *y = b;
    int order = ORDER(x->section, y->section);
    order = order ? order : by_text(x->host, y->host);
    order = order ? order : by_text(x->name, y->name);
    order = order ? order : ORDER(x->variant, y->variant);
    return order ? order : ORDER(x->side, y->side);
}

/* Of evidence that nothing replaced, this is the order in which it stands. */
static int best_first(const void *a, const void *b)
{
    const struct evidence *x = a, *y = b;
    const double merits[][2] = {
        {!x->replaced, !y->replaced},
        {!x->blank, !y->blank},
        {!x->removed, !y->removed},
        {x->typical, y->typical},
        {(double)x->company, (double)y->company},
        {x->strength, y->strength},
        {(double)x->run->age, (double)y->run->age},
        {figure_rate(x->figure), figure_rate(y->figure)},
        {(double)x->run->number, (double)y->run->number},
    };
    int order = 0;
    for (size_t i = 0; !order && i < COUNT_OF(merits); i++)
        order = ORDER(merits[i][1], merits[i][0]);
    return order;
}

static double strength_of(const struct evidence *evidence)
{
    unsigned flags = evidence->section->flags;
    if (evidence->imported)
        return -1;
    if (flags & SECTION_SOAK) {
        /* Every soak overruns by a part of a lap, which must not make it stronger than its like. */
        const struct soak_part *part = evidence->record;
        return fmin(part->seconds, part->asked_seconds);
    }
    if (flags & SECTION_TIMELESS)
        return 0;
    return flags & SECTION_DRIVES ? evidence->run->drive_strength : evidence->run->strength;
}

void merge_gather(struct merging *merging)
{
    EACH(run, merging->runs)
        for (const struct merge_section *section = merge_sections; section->name; section++)
            section_describe(section, run, &merging->evidence);
    list_sort(&merging->evidence, by_part);
    struct part *part = NULL;
    EACH(evidence, merging->evidence) {
        evidence->strength = strength_of(evidence);
        if (!part || by_part(part->evidence.items[0], evidence) != 0)
            part = APPEND(merging->parts);
        PUSH(part->evidence, evidence);
        struct evidence_list *on_host = map_get(&merging->by_host, evidence->host, NULL);
        if (!on_host)
            map_put(&merging->by_host, evidence->host, NULL,
                    on_host = ARENA_NEW(struct evidence_list));
        PUSH(*on_host, evidence);
    }
}

const struct evidence_list *evidence_on(const struct merging *merging, const char *host)
{
    static const struct evidence_list none;
    const struct evidence_list *found = map_get(&merging->by_host, host, NULL);
    return found ? found : &none;
}

/* Of two undated files, the faster is taken for the repeat: the slower was not confirmed. */
bool evidence_is_newer(const struct evidence *evidence, const struct evidence *than)
{
    if (evidence->run->age || than->run->age)
        return evidence->run->age > than->run->age;
    return evidence->run != than->run && figure_rate(than->figure) > 0 &&
           figure_rate(evidence->figure) > figure_rate(than->figure);
}

static bool other_drive(const struct evidence *a, const struct evidence *b)
{
    return a->serial && b->serial && !text_equal(a->serial, b->serial);
}

/* Two windows of as many drives may still be of different ones. */
static bool has_drives_of(const struct evidence *newer, const struct evidence *older)
{
    if (older->section->type != jbod_node_type)
        return true;
    AUTO_MAP struct map paths = {0};
    EACH(drive, ((const struct jbod_node *)newer->record)->drives)
        map_add(&paths, drive->path, NULL);
    EACH(drive, ((const struct jbod_node *)older->record)->drives)
        if (map_add(&paths, drive->path, NULL))
            return false;
    return true;
}

/* Whether it was slow in so many of `laps` that the judge could have failed it but for them. */
static bool hides_a_fall(const struct numbers *rates, const struct numbers *laps)
{
    double line = ALIKE_SHARE * stats_largest(rates->items, rates->count);
    size_t slow = 0;
    for (size_t i = 0; i < laps->count; i++)
        slow +=
            laps->items[i] < (double)rates->count && rates->items[(size_t)laps->items[i]] < line;
    return slow >= FALL_LAPS;
}

static bool was_judged(const struct soak_rates *rates)
{
    const struct numbers *laps = &rates->bytes_per_second;
    return laps->count && stats_largest(laps->items, laps->count) > 0 &&
           !hides_a_fall(laps, &rates->cpu_bound_laps) &&
           !hides_a_fall(laps, &rates->contended_laps);
}

/* A soak that used up a small limit early only read from then on. */
static bool soaked_as_well(const struct soak_part *now, const struct soak_part *then)
{
    for (size_t side = 0; side < 2; side++)
        if ((was_judged(&then->io[side]) && !was_judged(&now->io[side])) ||
            (was_judged(&then->way[side]) && !was_judged(&now->way[side])))
            return false;
    return now->write_limit_bytes >= then->write_limit_bytes;
}

static bool is_as_strong(const struct evidence *newer, const struct evidence *older)
{
    /* Other tools use other block sizes than ours for the same purpose. */
    bool same_test = text_equal(newer->test, older->test) ||
                     (older->imported && older->section->flags & SECTION_DRIVES && older->typical &&
                      newer->typical);
    if (!same_test || newer->strength < older->strength)
        return false;
    if (older->section->flags & SECTION_SOAK && !soaked_as_well(newer->record, older->record))
        return false;
    if (older->member)
        return newer->company >= older->company || older->blank || older->as_alone ||
               other_drive(newer, older);
    return newer->company >= older->company && has_drives_of(newer, older);
}

void merge_replace(const struct merging *merging)
{
    EACH(part, merging->parts) {
        /* Newest first, so that the usual case, a series of like runs, needs one look for each. */
        EACH(older, part->evidence) {
            for (size_t i = part->evidence.count; i-- && !older->successor;) {
                const struct evidence *newer = part->evidence.items[i];
                if (newer->blank || !evidence_is_newer(newer, older))
                    continue;
                older->removed |= other_drive(newer, older);
                if (is_as_strong(newer, older))
                    older->successor = newer;
            }
            older->replaced |= older->successor != NULL;
        }
    }
    merge_outdate_paced(merging);
    EACH(part, merging->parts)
        list_sort(&part->evidence, best_first);
}
