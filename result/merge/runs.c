/* The runs behind a merged result: their order, their options, and how it keeps them. */
#include <assert.h>
#include <string.h>

#include "core/doc.h"
#include "core/random.h"
#include "result/finding.h"
#include "result/merge/evidence.h"

struct source {
    struct result *result;
    uint64_t digest; /* orders runs that started in the same second, and shows repeats */
};

static uint64_t digest_text(const char *text)
{
    uint64_t digest = 0;
    for (; *text; text++)
        digest = random_mix(digest + (unsigned char)*text);
    return digest;
}

/* The same however the text was laid out, and in whatever order its records are. The parser has
 * bounded the depth. */
static uint64_t digest_of(json_t *value)
{
    uint64_t digest = json_is_number(value) ? 0 : (uint64_t)json_typeof(value) + 1;
    double number = json_number_value(value);
    const char *key;
    json_t *member;
    if (json_is_number(value))
        memcpy(&digest, &number, sizeof digest);
    if (json_is_string(value))
        digest += digest_text(json_string_value(value));
    DOC_EACH(item, value)
        digest = digest_of(item) + (json_is_object(item) ? digest : random_mix(digest));
    json_object_foreach(value, key, member)
        digest += random_mix(digest_text(key) + digest_of(member));
    return random_mix(digest);
}

static int oldest_first(const void *a, const void *b)
{
    const struct source *x = a, *y = b;
    int order = strcmp(x->result->started ? x->result->started : "",
                       y->result->started ? y->result->started : "");
    return order ? order : (x->digest > y->digest) - (x->digest < y->digest);
}

struct result_list merge_in_order(const struct result_list *results)
{
    struct LIST_OF(struct source) sources = {0};
    EACH(result, *results) {
        json_auto_t *json = results->count > 1 ? result_to_json(result) : NULL;
        *APPEND(sources) = (struct source){result, json ? digest_of(json) : 0};
    }
    list_sort(&sources, oldest_first);
    struct result_list sorted = {0};
    EACH(source, sources)
        if (!source_index || oldest_first(sources.items[source_index - 1], source) != 0)
            PUSH(sorted, source->result);
    return sorted;
}

static bool has_drives(const struct result *result)
{
    return result->drive.count || result->jbod.count;
}

static bool has_network(const struct result *result)
{
    EACH(link, result->net.links)
        if (!net_link_is_loopback(link) && !link->rate.duplex)
            return true;
    EACH(node, result->net.nodes)
        if (!node->loopback)
            return true;
    return false;
}

static bool made_by(const struct result *result, const char *command)
{
    return result->command && text_starts(result->command, command);
}

static bool shapes_report(const char *option)
{
    return record_field(report_options_type(), option) || text_equal(option, "obj_size");
}

json_t *merge_options(const struct result_list *results)
{
    bool measured = false, networked = false, s3_knows_clients = false;
    EACH(result, *results) {
        networked |= has_network(result);
        measured |= has_drives(result);
        s3_knows_clients |= result->s3.clients != NULL;
    }
    json_t *options = arena_json(json_object()), *value;
    EACH(result, *results) {
        struct options own = result_options(result);
        /* A plan's figures must not stand in for measurements, nor an S3 run's options. */
        bool plan = own.report.drive_read > 0 || own.report.drive_write > 0;
        if ((measured && plan) || made_by(result, "s3") || made_by(result, "trial"))
            continue;
        bool nic_stood_in = networked && !has_network(result);
        const char *key;
        json_object_foreach(result->options, key, value)
            if (shapes_report(key) && !(nic_stood_in && text_equal(key, "nic")))
                json_object_set(options, key, value);
    }
    if (s3_knows_clients)
        json_object_del(options, "clients");
    return options;
}

/* As its run had it: with no numbers in it. */
static void *unnumbered(const struct merge_section *section, const void *record)
{
    void *copy = record_copy(section->type(), record);
    record_set_run(section->type(), copy, 0);
    if (!section->members.type)
        return copy;
    struct list *list = AT(struct list, copy, section->members.offset), drives = {0};
    EACH(drive, *list)
        record_set_run(section->members.type(),
                       PUSH(drives, record_copy(section->members.type(), drive)), 0);
    *list = drives;
    return copy;
}

/* A record that names no run was added by hand, and goes with the newest. */
static void give_records_back(const struct result *merged, const struct result_list *sources)
{
    for (const struct merge_section *section = merge_sections; section->name; section++) {
        struct list records = section_records(section, merged);
        EACH(record, records) {
            uint64_t run = record_run(section->type(), record);
            if (record_is_combined(section, record))
                continue;
            struct result *source =
                sources->items[(run && run <= sources->count ? run : sources->count) - 1];
            struct list own = section_records(section, source);
            PUSH(own, unnumbered(section, record));
            section_set(section, source, own);
        }
    }
}

/* Options that `report` or `retest` gave the merged result are newer than any of its runs'. */
static void give_options_back(const struct result *merged, const struct result_list *sources)
{
    json_t *inherited = merge_options(sources), *value;
    json_auto_t *later = json_object();
    const char *key;
    json_object_foreach(merged->options, key, value)
        if (shapes_report(key) && !json_equal(value, json_object_get(inherited, key)))
            json_object_set(later, key, value);
    if (json_object_size(later))
        result_adopt_options(sources->items[sources->count - 1], later);
}

struct result_list result_sources(struct result *result)
{
    struct result_list sources = {0};
    EACH(run, result->runs)
        PUSH(sources, record_copy(result_type(), run->rest));
    if (!sources.count) {
        PUSH(sources, result);
        return sources;
    }
    give_records_back(result, &sources);
    give_options_back(result, &sources);
    EACH(finding, result->findings)
        if (!finding->derived && !finding->run && !finding->set_aside &&
            !finding_is(finding, FINDING_SUPERSEDED))
            PUSH(sources.items[sources.count - 1]->findings, finding);
    return sources;
}

/* One quick run makes the whole a quick one, unless none of its figures stands. */
static void set_profile(const struct merging *merging, struct result *merged)
{
    EACH(run, merging->runs) {
        struct options own = result_options(run->result);
        if (!run->stands || made_by(run->result, "s3") || made_by(run->result, "trial") ||
            made_by(run->result, "baseline"))
            continue;
        doc_set_str(merged->options, "profile", own.run.profile);
        if (text_equal(own.run.profile, "quick"))
            return;
    }
}

/* What is left of a run: its options and findings, and the records that do not stand as they are.
 */
static void keep_rest(const struct merging *merging, const struct result *merged,
                      struct map *placed)
{
    EACH(run, merged->runs)
        for (const struct merge_section *section = merge_sections; section->name; section++)
            section_set(section, run->rest, (struct list){0});
    EACH(evidence, merging->evidence) {
        AUTO_FREE char *address = xasprintf("%p", evidence->record);
        if (!map_add(placed, evidence->section->name, address))
            continue;
        assert(evidence->run->number && evidence->run->number <= merged->runs.count);
        struct result *rest = merged->runs.items[evidence->run->number - 1]->rest;
        struct list left = section_records(evidence->section, rest);
        PUSH(left, evidence->record);
        section_set(evidence->section, rest, left);
    }
}

void merge_keep_runs(const struct merging *merging, struct result *merged)
{
    AUTO_MAP struct map moved = {0};
    EACH(part, merging->parts) {
        if (part->chosen)
            part->chosen->run->stands = true;
        if (!part->intact)
            continue;
        AUTO_FREE char *address = xasprintf("%p", part->intact->record);
        map_add(&moved, part->intact->section->name, address);
    }
    merged->runs = (struct merged_run_list){0};
    EACH(run, merging->runs) {
        struct options options = result_options(run->result);
        *APPEND(merged->runs) =
            (struct merged_run){.started = run->result->started,
                                .command = run->result->command,
                                .profile = options.run.profile,
                                .duration = options.run.duration,
                                .rest = record_copy(result_type(), run->result)};
    }
    keep_rest(merging, merged, &moved);
    set_profile(merging, merged);
}

static uint64_t number_of(const struct evidence *evidence)
{
    if (evidence->figure && evidence->figure->run)
        return evidence->figure->run;
    if (evidence->member)
        return record_run(evidence->section->members.type(), evidence->member);
    return record_run(evidence->section->type(), evidence->record);
}

void merge_list_contributions(struct result *merged)
{
    for (const struct merge_section *section = merge_sections; section->name; section++) {
        struct evidence_list said = {0};
        AUTO_MAP struct map seen = {0};
        section_describe(section, &(struct run){.result = merged}, &said);
        EACH(evidence, said) {
            uint64_t number = number_of(evidence);
            AUTO_FREE char *run = xasprintf("%zu", (size_t)number);
            if (!number || number > merged->runs.count || !map_add(&seen, run, evidence->host))
                continue;
            struct contribution_list *gave = &merged->runs.items[number - 1]->gave;
            if (!gave->count || !text_equal(gave->items[gave->count - 1]->section, section->name))
                APPEND(*gave)->section = section->name;
            if (evidence->host)
                PUSH(gave->items[gave->count - 1]->hosts, evidence->host);
        }
    }
}
