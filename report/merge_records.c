#include "report/merge_records.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/survey.h"

#define LARGE_BLOCK_BYTES (1 << 20)
#define LARGE_OBJECT_BYTES (8 << 20)
#define PATH_DEPTH 3
#define SAME_FIGURE_SHARE 1e-6 /* a trip through a file rounds it */

struct section {
    const char *path[PATH_DEPTH]; /* the keys that lead to the list */
    const char *name[2];          /* the fields that name the part */
    const char *rates[2];         /* its rates; with none, the record is one itself */
};

static const struct section sections[] = {
    {{"drive"}, {"host", "path"}, {"write", "read"}},
    {{"jbod"}, {"host"}, {"write", "read"}},
    {{"net", "links"}, {"from", "to"}, {NULL}},
    {{"net", "nodes"}, {"host"}, {"tx", "rx"}},
    {{"net", "duplex"}, {"host"}, {"tx", "rx"}},
    {{"together", "jbod"}, {"host"}, {"write", "read"}},
    {{"together", "net", "nodes"}, {"host"}, {"tx", "rx"}},
    {{"together", "net_alone", "nodes"}, {"host"}, {"tx", "rx"}},
    {{"inventory"}, {"host"}, {NULL}},
    {{"s3", "operations"}, {"op"}, {NULL}},
};

/* What makes one record better than another, most important first. More is better. */
enum merit { FINISHED, DRIVES, REPRESENTATIVE, OURS, NEWER, FASTER, LATER, MERITS };

struct candidate {
    json_t *record;
    const char *name[2];
    double merits[MERITS];
};

static size_t drives_covered(const json_t *record)
{
    size_t count = 0;
    DOC_EACH(drive, doc_get(record, "drives"))
        count += !doc_bool(drive, "discovered");
    return count;
}

/* Whether the test resembles the large-object load that a ceiling is about. */
static bool is_representative(const json_t *record)
{
    return doc_real(record, "block_size", INFINITY) >= LARGE_BLOCK_BYTES &&
           doc_real(record, "object_size", INFINITY) >= LARGE_OBJECT_BYTES &&
           !doc_bool(record, "duplex") && !doc_bool(record, "loopback") &&
           !doc_bool(doc_get(record, "tx"), "duplex") &&
           !text_equal(doc_str(record, "pattern", NULL), "random") &&
           !text_equal(doc_str(record, "workload", NULL), "mixed");
}

static struct candidate describe(const struct section *section, json_t *record, size_t age_rank,
                                 size_t place)
{
    struct candidate candidate = {.record = record};
    candidate.merits[FINISHED] = !doc_get(record, "error");
    candidate.merits[FASTER] = survey_rate(record);
    for (size_t i = 0; i < 2; i++) {
        const json_t *rate = section->rates[i] ? doc_get(record, section->rates[i]) : NULL;
        candidate.name[i] = section->name[i] ? doc_str(record, section->name[i], "") : "";
        candidate.merits[FINISHED] *= !doc_get(rate, "error");
        candidate.merits[FASTER] += survey_rate(rate);
    }
    candidate.merits[DRIVES] = (double)drives_covered(record);
    candidate.merits[REPRESENTATIVE] = is_representative(record);
    candidate.merits[OURS] = !doc_get(record, "imported");
    candidate.merits[NEWER] = (double)age_rank;
    candidate.merits[LATER] = (double)place;
    return candidate;
}

static int by_name(const struct candidate *x, const struct candidate *y)
{
    int order = strverscmp(x->name[0], y->name[0]);
    return order ? order : strverscmp(x->name[1], y->name[1]);
}

static int by_name_then_best(const void *a, const void *b)
{
    const struct candidate *x = a, *y = b;
    int order = by_name(x, y);
    for (size_t i = 0; !order && i < MERITS; i++)
        order = (x->merits[i] < y->merits[i]) - (x->merits[i] > y->merits[i]);
    return order;
}

static bool conflict(const json_t *a, const json_t *b, const char *key)
{
    return doc_get(a, key) && doc_get(b, key) && !json_equal(doc_get(a, key), doc_get(b, key));
}

/* dd's write and its read are often two files. A drive that was swapped inherits nothing. */
static void fill_rate(json_t *best, const json_t *other, const char *key)
{
    json_t *rate = doc_get(other, key);
    if (!rate || doc_get(best, key) || doc_get(rate, "error") || conflict(best, other, "serial"))
        return;
    if (doc_get(other, "imported") && !doc_get(best, "imported"))
        json_object_set(rate, "imported", doc_get(other, "imported"));
    json_object_set(best, key, rate);
}

/* The drive of `best` for each of `other`'s, or NULL if one is not there. */
static json_t *match_drives(const json_t *best, const json_t *other)
{
    json_auto_t *by_path = json_object();
    DOC_EACH(drive, doc_get(best, "drives"))
        json_object_set(by_path, doc_str(drive, "path", ""), drive);
    json_auto_t *matches = json_array();
    DOC_EACH(drive, doc_get(other, "drives"))
        if (json_array_append(matches, doc_get(by_path, doc_str(drive, "path", ""))) < 0)
            return NULL;
    return json_incref(matches);
}

static bool figures_differ(const struct section *section, const json_t *a, const json_t *b)
{
    for (size_t i = 0; i < 2; i++) {
        double x = doc_rate_of(a, section->rates[i]), y = doc_rate_of(b, section->rates[i]);
        if (x > 0 && y > 0 && fabs(x - y) > SAME_FIGURE_SHARE * x)
            return true;
    }
    return false;
}

/* Two servers or drives that were given one name would otherwise become one in silence. */
static void note_replaced(const struct section *section, const json_t *best, const json_t *other,
                          json_t *merged)
{
    if (section->path[1] || !figures_differ(section, best, other))
        return;
    doc_set_str(doc_add_finding(merged, SEVERITY_INFO, "superseded", doc_str(best, "host", NULL),
                                doc_str(best, "path", NULL),
                                "several files have figures for it, and only one set counts"),
                "remedy", "If they are of different parts, give each its own host or path.");
}

/* Figures from windows with different drives, or with another kind of test, do not mix. */
static void fill_from(const struct section *section, json_t *best, const json_t *other,
                      json_t *merged)
{
    json_auto_t *matches = match_drives(best, other);
    if (!matches && text_equal(section->path[0], "jbod"))
        doc_add_finding(merged, SEVERITY_WARN, "superseded", doc_str(best, "host", NULL), NULL,
                        "two files have JBOD windows of different drives, and only one can count; "
                        "measure all the drives in one run");
    else
        note_replaced(section, best, other, merged);
    if (!matches || drives_covered(best) != drives_covered(other) ||
        is_representative(best) != is_representative(other))
        return;
    for (size_t i = 0; i < 2; i++) {
        DOC_EACH(drive, doc_get(other, "drives"))
            fill_rate(json_array_get(matches, drive_index), drive, section->rates[i]);
        fill_rate(best, other, section->rates[i]);
    }
}

static json_t *list_in(const json_t *doc, const struct section *section)
{
    for (size_t i = 0; i < PATH_DEPTH && section->path[i]; i++)
        doc = doc_get(doc, section->path[i]);
    return (json_t *)doc;
}

/* Copies the objects on the way, which until now are some document's own. */
static void set_list(json_t *merged, const struct section *section, json_t *list)
{
    size_t i = 0;
    for (; i + 1 < PATH_DEPTH && section->path[i + 1]; i++) {
        doc_set(merged, section->path[i], json_copy(doc_get(merged, section->path[i])));
        merged = doc_object(merged, section->path[i]);
    }
    doc_set(merged, section->path[i], list);
}

static void merge_section(const json_t *docs, const struct section *section, json_t *merged)
{
    size_t count = 0, age_rank = 0;
    DOC_EACH(doc, docs)
        count += json_array_size(list_in(doc, section));
    if (!count)
        return;
    AUTO_FREE struct candidate *all = xcalloc(count, sizeof *all);
    size_t place = 0;
    const char *started = "";
    DOC_EACH(doc, docs) {
        age_rank += !text_equal(started, doc_str(doc, "started", ""));
        started = doc_str(doc, "started", "");
        DOC_EACH(record, list_in(doc, section)) {
            all[place] = describe(section, record, age_rank, place);
            place++;
        }
    }
    qsort(all, count, sizeof *all, by_name_then_best);
    json_t *list = json_array();
    for (size_t i = 0, best = 0; i < count; i++) {
        if (i == 0 || by_name(&all[best], &all[i]) != 0) {
            best = i;
            json_array_append(list, all[i].record);
        } else if (section->rates[0]) {
            fill_from(section, all[best].record, all[i].record, merged);
        }
    }
    set_list(merged, section, list);
}

void merge_records(const json_t *docs, json_t *merged)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        merge_section(docs, &sections[i], merged);
}
