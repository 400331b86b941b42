/* Makes each section's records from the evidence that is chosen for their parts. */
#include <math.h>
#include <string.h>

#include "core/stats.h"
#include "result/finding.h"
#include "result/merge/evidence.h"

#define SAME_FIGURE_SHARE 1e-6 /* a trip through a file rounds it */

/* The parts from `first` up to `end`: those of one record, or of one drive in it. */
struct span {
    struct part **first, **end;
};

struct composing {
    const struct evidence *view;
    struct finding_list *notes;
    struct map windows; /* those made so far, by host */
};

bool evidence_is_like(const struct evidence *evidence, const struct evidence *view)
{
    return evidence->section == view->section && text_equal(evidence->test, view->test) &&
           evidence->strength == view->strength && evidence->company == view->company;
}

static bool can_stand(const struct evidence *evidence, const struct evidence *view)
{
    return !evidence->replaced && (!(evidence->section->flags & SECTION_NETWORK) ||
                                   evidence_network(evidence) ==
                                       network_in_view(view, section_network(evidence->section)));
}

/* `test` is that of the window which a drive must fit into, or NULL. */
static struct evidence *choose(struct part *part, const struct evidence *view, const char *test)
{
    struct evidence *best = NULL, *of_test = NULL;
    EACH(evidence, part->evidence) {
        if (!can_stand(evidence, view) || (test && !text_equal(evidence->test, test)))
            continue;
        if (!best || (!view && evidence == part->failing))
            best = evidence;
        if (!view || evidence->section != view->section || !text_equal(evidence->test, view->test))
            continue;
        /* A few drives are judged among the others, so their window does not take the place. */
        bool fits = evidence->member || !of_test || evidence->company == of_test->company;
        if (!of_test || (fits && !evidence->blank && evidence_is_like(evidence, view)))
            of_test = evidence;
    }
    return part->chosen = of_test ? of_test : best;
}

static const struct evidence *any_of(const struct part *part)
{
    return part->evidence.items[0];
}

/* Takes from `rest` the parts that differ only in direction; with `drives`, all of one record. */
static struct span take_span(struct span *rest, bool drives)
{
    const struct evidence *first = any_of(*rest->first);
    struct span span = {rest->first, rest->first + 1};
    for (; span.end < rest->end; span.end++) {
        const struct evidence *next = any_of(*span.end);
        bool same_name = next->name == first->name || text_equal(next->name, first->name);
        if (next->section != first->section || next->variant != first->variant ||
            (next->host != first->host && !text_equal(next->host, first->host)) ||
            !(same_name || (drives && next->member)))
            break;
    }
    rest->first = span.end;
    return span;
}

static void *item_of(const struct evidence *evidence)
{
    return evidence->member ? evidence->member : evidence->record;
}

static bool leads(const struct evidence *evidence, const struct evidence *other)
{
    if (evidence->blank != other->blank || evidence->removed != other->removed)
        return other->blank || (!evidence->blank && other->removed);
    if (evidence->typical != other->typical)
        return evidence->typical;
    if (evidence->company != other->company)
        return evidence->company > other->company;
    return evidence->strength != other->strength ? evidence->strength > other->strength
                                                 : evidence->run->number > other->run->number;
}

/* dd's write and its read are often two files. A drive that was swapped inherits nothing. */
static bool can_join(const struct evidence *base, const struct evidence *other)
{
    bool swapped = base->serial && other->serial && !text_equal(base->serial, other->serial);
    return !other->blank && !swapped && (base->member || base->company == other->company) &&
           (text_equal(base->test, other->test) || (base->typical && other->typical));
}

/* A copy of the record or the drive that leads, with the other direction from where it stands. */
static void *join_directions(struct span span, const struct record_type *type,
                             const struct evidence **base, bool *combined)
{
    *base = NULL;
    for (struct part **part = span.first; part < span.end; part++)
        if ((*part)->chosen && (!*base || leads((*part)->chosen, *base)))
            *base = (*part)->chosen;
    if (!*base)
        return NULL;
    void *copy = record_copy(type, item_of(*base));
    for (struct part **part = span.first; part < span.end; part++) {
        const struct evidence *own = (*part)->chosen;
        bool foreign = own && item_of(own) != item_of(*base);
        if (foreign && !can_join(*base, own))
            own = (*part)->chosen = NULL;
        if (!own || !(foreign || own->corroborated))
            continue;
        *combined = true;
        struct figure *figure = AT(struct figure, copy, (char *)own->figure - (char *)item_of(own));
        *figure = *own->figure;
        figure->run = own->run->number;
        if (own->imported && !(*base)->imported)
            figure->imported = own->imported;
        if (own->corroborated)
            figure->partner = NULL;
        if (own->member && own->section->type == jbod_node_type)
            ((struct jbod_drive *)copy)->alone.io[own->side] =
                ((struct jbod_drive *)own->member)->alone.io[own->side];
    }
    return copy;
}

static bool is_from(const struct jbod_drive *drive, enum io io, uint64_t run)
{
    return (drive->io[io].run ? drive->io[io].run : drive->run) == run;
}

/*
 * With drives from other runs, a total is no longer what was measured. Those may have had the
 * controller to themselves, so each counts for no more than the drives that shared it.
 */
static void add_up_again(struct jbod_node *window, enum io io)
{
    struct figure *total = &window->io[io];
    uint64_t run = total->run ? total->run : window->run;
    AUTO_FREE double *rates = xcalloc(window->drives.count + 1, sizeof *rates);
    size_t shared = 0;
    const char *error = NULL;
    EACH(drive, window->drives) {
        if (is_from(drive, io, run))
            rates[shared++] = figure_rate(&drive->io[io]);
        if (drive->io[io].error)
            error = arena_printf("%s did not finish", drive->path);
    }
    if (shared == window->drives.count || !figure_present(total))
        return;
    double most = shared ? stats_median(rates, shared) : INFINITY, sum = 0;
    EACH(drive, window->drives) {
        double rate = figure_rate(&drive->io[io]);
        sum += is_from(drive, io, run) ? rate : fmin(rate, most);
    }
    *total = (struct figure){.bytes_per_second = sum, .error = error};
    window->repeats = (struct io_figures_list){0};
}

static bool was_meant_for(const struct result *result, const char *host, const char *path)
{
    EACH(pool, result->topology.pools)
        EACH(member, pool->hosts)
            if (text_equal(member, host) && texts_have(pool_paths(pool, member_index), path))
                return true;
    EACH(finding, result->findings)
        if (text_equal(finding->host, host) && text_equal(finding->path, path))
            return true;
    return false;
}

/* The drive as `record` itself has it, or NULL. */
static const struct evidence *member_in(struct span drive, const void *record)
{
    for (struct part **part = drive.first; part < drive.end; part++)
        EACH(evidence, (*part)->evidence)
            if (evidence->record == record)
                return evidence;
    return NULL;
}

/* Puts into `record`, a copy of `head`'s, the drives that stand. False if one has no place. */
static bool place_drives(const struct composing *how, struct span rest, const struct evidence *head,
                         void *record, bool *combined)
{
    const struct merge_section *section = head->section;
    struct list *list = AT(struct list, record, section->members.offset), drives = {0};
    bool all_placed = true;
    EACH(drive, *list)
        PUSH(drives, drive);
    while (rest.first < rest.end) {
        struct span span = take_span(&rest, false);
        const struct evidence *own = member_in(span, head->record), *base;
        bool belongs =
            own || was_meant_for(head->run->result, head->host, any_of(*span.first)->name);
        all_placed &= belongs;
        for (struct part **part = span.first; part < span.end; part++)
            if (!belongs || !choose(*part, how->view, head->imported ? NULL : head->test))
                (*part)->chosen = NULL;
        void *drive = join_directions(span, section->members.type(), &base, combined);
        if (!drive)
            continue;
        record_set_run(section->members.type(), drive, base->run->number);
        *combined |= base->record != head->record;
        /* Fewer drives get more streams each, and would have no peers to be judged by. */
        if (section->type == jbod_node_type && base->company < head->company) {
            const struct jbod_node *window = head->record;
            ((struct jbod_drive *)drive)->streams = window->drives.items[0]->streams;
        }
        size_t place = 0;
        while (place < drives.count && !(own && drives.items[place] == own->member))
            place++;
        if (place < drives.count)
            drives.items[place] = drive;
        else
            PUSH(drives, drive);
    }
    *list = drives;
    return all_placed;
}

/* Two servers or drives that were given one name would otherwise become one in silence. */
static void tell_superseded(struct span span, const struct evidence *base, bool all_placed,
                            struct finding_list *notes)
{
    if (!all_placed) {
        struct finding *finding =
            finding_add(notes, FINDING_SUPERSEDED, base->host, NULL,
                        "two files have JBOD windows of different drives, and only one can count; "
                        "measure all the drives in one run");
        finding->severity = SEVERITY_WARN;
        finding->remedy = NULL;
        return;
    }
    bool differ = false;
    for (struct part **part = span.first; part < span.end; part++) {
        double kept = (*part)->chosen ? figure_mean((*part)->chosen->figure) : 0;
        EACH(evidence, (*part)->evidence) {
            double other = figure_mean(evidence->figure);
            differ |= kept > 0 && other > 0 && fabs(kept - other) > SAME_FIGURE_SHARE * kept;
        }
    }
    /* A retest is known to be of the same parts. */
    if (differ && !text_equal(base->run->result->command, "retest"))
        finding_add(notes, FINDING_SUPERSEDED, base->host, base->name,
                    "several files have figures for it, and only one set counts");
}

/* The combined load is held against a window, so it goes when a later one takes that place. */
static bool lost_its_window(const struct composing *how, const struct evidence *base)
{
    const struct jbod_node *window = map_get(&how->windows, base->host, NULL);
    return window && base->section->type == jbod_node_type &&
           (window->run > base->run->number || window->combined);
}

/* Gives the evidence whose record it mostly is, with a copy in its place; or NULL. */
static struct evidence *compose_record(const struct composing *how, struct span rest)
{
    const struct merge_section *section = any_of(*rest.first)->section;
    struct span whole = take_span(&rest, false);
    const struct evidence *base;
    bool combined = false, all_placed = true;
    for (struct part **part = whole.first; part < whole.end; part++)
        choose(*part, how->view, NULL);
    void *record = join_directions(whole, section->type(), &base, &combined);
    if (!record || lost_its_window(how, base))
        return NULL;
    record_set_run(section->type(), record, base->run->number);
    if (section->members.type)
        all_placed = place_drives(how, rest, base, record, &combined);
    if (combined)
        record_set_combined(section, record);
    else
        (*whole.first)->intact = base;
    if (combined && section->members.type == jbod_drive_type)
        for (enum io io = 0; io < IO_COUNT; io++)
            add_up_again(record, io);
    if (how->notes && section->flags & SECTION_TELLS)
        tell_superseded(whole, base, all_placed, how->notes);
    struct evidence *made = memcpy(ARENA_NEW(struct evidence), base, sizeof *base);
    made->record = record;
    return made;
}

/* Of several S3 operations of one name, the first is held against the ceiling. */
static int typical_first(const void *a, const void *b)
{
    const struct evidence *x = a, *y = b;
    int order = strcmp(x->name, y->name);
    return order ? order : (int)leads(y, x) - (int)leads(x, y);
}

void merge_compose(const struct merging *merging, const struct evidence *view,
                   struct result *merged, struct finding_list *notes)
{
    struct composing how = {.view = view, .notes = notes};
    EACH(part, merging->parts)
        part->intact = part->chosen = NULL;
    struct span rest = {merging->parts.items, merging->parts.items};
    if (merging->parts.count)
        rest.end += merging->parts.count;
    for (const struct merge_section *section = merge_sections; section->name; section++) {
        struct evidence_list made = {0};
        while (rest.first < rest.end && any_of(*rest.first)->section == section) {
            struct evidence *record = compose_record(&how, take_span(&rest, true));
            if (record)
                PUSH(made, record);
        }
        if (section->type == s3_op_record_type)
            list_sort(&made, typical_first);
        struct list records = {0};
        EACH(evidence, made)
            PUSH(records, evidence->record);
        section_set(section, merged, records);
        if (section->members.type == jbod_drive_type)
            EACH(window, merged->jbod)
                map_put(&how.windows, window->host, NULL, window);
    }
    map_free(&how.windows);
}
