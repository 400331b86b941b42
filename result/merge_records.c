/* Of several records for one part, the best founded stands, and of those the newest. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/map.h"
#include "result/finding.h"
#include "result/merge.h"

/* From these sizes on, a test resembles the large-object load that a ceiling is about. */
#define LARGE_BLOCK_BYTES (1 << 20)
#define LARGE_OBJECT_BYTES (8 << 20)
#define SAME_FIGURE_SHARE 1e-6 /* a trip through a file rounds it */

/* What makes one record better than another, most important first. More is better. */
enum merit { FINISHED, DRIVES, REPRESENTATIVE, OURS, NEWER, FASTER, LATER, MERITS };

/* What merging needs to know of a record of any section. */
struct candidate {
    void *record;
    const char *name[2]; /* of the part */
    double variant;      /* records that differ in this are different tests, and all are kept */
    struct figure *rates;
    size_t rate_count;
    const char *imported, *serial;
    struct jbod_drive_list drives;
    double merits[MERITS];
};

static bool is_large_sequential(const struct drive_method *method)
{
    return (!HAS(method, block_size) || method->block_size >= LARGE_BLOCK_BYTES) &&
           !text_equal(method->pattern, "random");
}

static struct candidate of_drive(void *record)
{
    struct drive_record *drive = record;
    return (struct candidate){.name = {drive->host, drive->path},
                              .rates = drive->io,
                              .rate_count = IO_COUNT,
                              .imported = drive->method.imported,
                              .serial = drive->identity.serial,
                              .merits[REPRESENTATIVE] = is_large_sequential(&drive->method)};
}

static struct candidate of_window(void *record)
{
    struct jbod_node *node = record;
    return (struct candidate){.name = {node->host},
                              .rates = node->io,
                              .rate_count = IO_COUNT,
                              .imported = node->method.imported,
                              .drives = node->drives,
                              .merits[DRIVES] = (double)node->drives.count,
                              .merits[REPRESENTATIVE] = is_large_sequential(&node->method)};
}

static struct candidate of_objects(void *record)
{
    const struct objects_node *node = record;
    struct candidate candidate = {.name = {node->host}};
    EACH(drive, node->drives)
        candidate.merits[DRIVES] += drive->sizes.count > 0 && !drive->skipped;
    return candidate;
}

static struct candidate of_link(void *record)
{
    struct net_link *link = record;
    return (struct candidate){.name = {link->from, link->to},
                              .rates = &link->rate,
                              .rate_count = 1,
                              .imported = link->rate.imported,
                              .merits[REPRESENTATIVE] = !link->rate.duplex && !link->rate.loopback};
}

static struct candidate of_nic(void *record)
{
    struct net_node *node = record;
    return (struct candidate){.name = {node->host},
                              .rates = node->way,
                              .rate_count = WAY_COUNT,
                              .imported = node->imported,
                              .merits[REPRESENTATIVE] = !node->loopback && !node->tx.duplex};
}

static struct candidate of_cpu(void *record)
{
    struct cpu_node *node = record;
    return (struct candidate){.name = {node->host},
                              .rates = &node->md5,
                              .rate_count = 1,
                              .merits[REPRESENTATIVE] = figure_present(&node->memory)};
}

static struct candidate of_machine(void *record)
{
    const struct inventory_host *machine = record;
    struct candidate candidate = {.name = {machine->host}};
    EACH(drive, machine->drives)
        candidate.merits[DRIVES] += !drive->discovered;
    return candidate;
}

static struct candidate of_operation(void *record)
{
    struct s3_op_record *operation = record;
    bool large = !HAS(operation, object_size) || operation->object_size >= LARGE_OBJECT_BYTES;
    return (struct candidate){.name = {operation->op},
                              .variant = operation->object_size,
                              .rates = &operation->done.rate,
                              .rate_count = 1,
                              .imported = operation->done.rate.imported,
                              .merits[REPRESENTATIVE] =
                                  large && !text_equal(operation->workload, "mixed")};
}

static const struct section {
    size_t offset; /* of its list in a result */
    struct candidate (*describe)(void *record);
    bool tells; /* a figure that gives way to another gets a finding */
} sections[] = {
    {offsetof(struct result, drive), of_drive, true},
    {offsetof(struct result, jbod), of_window, true},
    {offsetof(struct result, objects), of_objects, false},
    {offsetof(struct result, net.links), of_link, false},
    {offsetof(struct result, net.nodes), of_nic, false},
    {offsetof(struct result, net.duplex), of_nic, false},
    {offsetof(struct result, together.jbod), of_window, false},
    {offsetof(struct result, together.net.nodes), of_nic, false},
    {offsetof(struct result, together.net_alone.nodes), of_nic, false},
    {offsetof(struct result, cpu), of_cpu, false},
    {offsetof(struct result, inventory), of_machine, false},
    {offsetof(struct result, s3.operations), of_operation, false},
};

static struct list *list_in(struct result *result, const struct section *section)
{
    return (struct list *)((char *)result + section->offset);
}

static struct candidate describe(const struct section *section, void *record)
{
    struct candidate candidate = section->describe(record);
    candidate.record = record;
    candidate.merits[FINISHED] = 1;
    candidate.merits[OURS] = !candidate.imported;
    for (size_t i = 0; i < candidate.rate_count; i++) {
        candidate.merits[FINISHED] *= !candidate.rates[i].error;
        candidate.merits[FASTER] += figure_rate(&candidate.rates[i]);
    }
    return candidate;
}

static int by_name(const struct candidate *x, const struct candidate *y)
{
    int order = strverscmp(x->name[0], y->name[0]);
    return order || !x->name[1] ? order : strverscmp(x->name[1], y->name[1]);
}

static int by_name_then_best(const void *a, const void *b)
{
    const struct candidate *x = a, *y = b;
    int order = by_name(x, y);
    for (size_t i = 0; !order && i < MERITS; i++)
        order = (x->merits[i] < y->merits[i]) - (x->merits[i] > y->merits[i]);
    return order;
}

/* dd's write and its read are often two files. A drive that was swapped inherits nothing. */
static void fill_rates(const struct candidate *best, const struct candidate *other)
{
    if (best->serial && other->serial && !text_equal(best->serial, other->serial))
        return;
    for (size_t i = 0; i < 2; i++) {
        if (figure_present(&best->rates[i]) || other->rates[i].error ||
            !figure_present(&other->rates[i]))
            continue;
        best->rates[i] = other->rates[i];
        if (other->imported && !best->imported)
            best->rates[i].imported = other->imported;
    }
}

static bool figures_differ(const struct candidate *a, const struct candidate *b)
{
    for (size_t i = 0; i < a->rate_count; i++) {
        double x = figure_mean(&a->rates[i]), y = figure_mean(&b->rates[i]);
        if (x > 0 && y > 0 && fabs(x - y) > SAME_FIGURE_SHARE * x)
            return true;
    }
    return false;
}

/* Two servers or drives that were given one name would otherwise become one in silence. */
static void tell_superseded(const struct candidate *best, const struct candidate *other,
                            bool covered, struct result *merged)
{
    if (!covered) {
        struct finding *finding =
            finding_add(&merged->findings, FINDING_SUPERSEDED, best->name[0], NULL,
                        "two files have JBOD windows of different drives, and only one can count; "
                        "measure all the drives in one run");
        finding->severity = SEVERITY_WARN;
        finding->remedy = NULL;
    } else if (figures_differ(best, other)) {
        finding_add(&merged->findings, FINDING_SUPERSEDED, best->name[0], best->name[1],
                    "several files have figures for it, and only one set counts");
    }
}

static void take_from(const struct section *section, const struct candidate *best,
                      const struct candidate *other, struct result *merged)
{
    AUTO_MAP struct map by_path = {0};
    EACH(drive, best->drives)
        map_put(&by_path, drive->path, NULL, drive);
    bool covered = true;
    EACH(drive, other->drives)
        covered = covered && map_get(&by_path, drive->path, NULL);
    if (section->tells)
        tell_superseded(best, other, covered, merged);
    /* Figures from windows with different drives, or with another kind of test, do not mix. */
    if (best->rate_count != 2 || !covered || best->merits[DRIVES] != other->merits[DRIVES] ||
        best->merits[REPRESENTATIVE] != other->merits[REPRESENTATIVE])
        return;
    fill_rates(best, other);
    EACH(drive, other->drives) {
        struct jbod_drive *own = map_get(&by_path, drive->path, NULL);
        fill_rates(&(struct candidate){.rates = own->io, .serial = own->identity.serial},
                   &(struct candidate){.rates = drive->io, .serial = drive->identity.serial});
    }
}

static void merge_section(const struct result_list *results, const struct section *section,
                          struct result *merged)
{
    size_t count = 0, place = 0, age_rank = 0;
    EACH(result, *results)
        count += list_in(result, section)->count;
    AUTO_FREE struct candidate *all = xcalloc(count + 1, sizeof *all);
    const char *started = NULL;
    EACH(result, *results) {
        age_rank += result->started && !text_equal(started, result->started);
        started = result->started;
        EACH(record, *list_in(result, section)) {
            all[place] = describe(section, record);
            all[place].merits[NEWER] = (double)age_rank;
            all[place].merits[LATER] = (double)place;
            place++;
        }
    }
    qsort(all, count, sizeof *all, by_name_then_best);
    struct list kept = {0};
    for (size_t i = 0, first = 0; i < count; i++) {
        if (by_name(&all[first], &all[i]) != 0)
            first = i;
        size_t best = first;
        while (all[best].variant != all[i].variant)
            best++;
        if (best == i)
            PUSH(kept, all[i].record);
        else
            take_from(section, &all[best], &all[i], merged);
    }
    *list_in(merged, section) = kept;
}

void merge_records(const struct result_list *results, struct result *merged)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        merge_section(results, &sections[i], merged);
}
