/* A real server at each parity and size of object, beside the ceiling for just that. */
#include "result/trial.h"
#include "report/render/ranking.h"
#include "report/render/sections.h"

#define BAR_SCALE 1.1 /* times the ceiling, so that a run above it is seen to be */
#define MOST_HEADLINES 4

static const char *cluster_of(const struct ceiling_layout *layout)
{
    return arena_printf("%s on %s", phrase_count((double)layout->drives, "drive"),
                        phrase_count((double)layout->nodes, "node"));
}

/* Merged trials may have tried one parity in sets of several sizes, or on several clusters. */
static const char *name_among(const struct trial_section *trial, const struct trial_run *run)
{
    EACH(other, trial->runs)
        if (other->layout.set_size != run->layout.set_size)
            return arena_printf("%s, sets of %s", trial_run_name(run),
                                phrase_number((double)run->layout.set_size));
    return trial_run_name(run);
}

static const char *cluster_among(const struct trial_section *trial, const struct trial_run *run)
{
    EACH(other, trial->runs)
        if (other->layout.drives != run->layout.drives || other->layout.nodes != run->layout.nodes)
            return cluster_of(&run->layout);
    return NULL;
}

static void draw_rates(struct page *page, const struct trial_section *trial)
{
    struct table table = {0};
    EACH(run, trial->runs) {
        for (enum io io = 0; io < IO_COUNT; io++) {
            const struct trial_rate *live = &run->io[io];
            const struct figure *figure = &live->done.rate;
            if (!trial_rate_present(live))
                continue;
            table_row(&table);
            table_text(&table, "Run", io == IO_WRITE ? name_among(trial, run) : NULL);
            table_text(&table, "Cluster", io == IO_WRITE ? cluster_among(trial, run) : NULL);
            table_text(&table, "", operation_names[io]);
            table_number(&table, "Live", phrase_rate(shown_rate(figure)))->tone = TONE_STRONG;
            table_number(&table, "Ceiling", phrase_rate(live->ceiling.bytes_per_second));
            table_number(&table, "Reached", phrase_percent(live->achieved_fraction))->tone =
                TONE_STRONG;
            table_text(&table, "Ceiling set by", live->ceiling.bound_by.resource);
            table_spare_number(&table, "Objects/s",
                               phrase_per_second(live->done.objects_per_second));
            table_spare_number(&table, "Latency p50", phrase_latency(figure->latency_ns.p50));
            table_spare_number(&table, "p99", phrase_latency(figure->latency_ns.p99));
            table_bar(&table, live->achieved_fraction / BAR_SCALE, 1 / BAR_SCALE);
            table_note(&table, JOIN("; ", figure->error, phrase_some(live->done.errors, "error")))
                ->tone = TONE_BAD;
        }
    }
    page_table(page, &table);
}

/* "1.36 (1.33)": what was measured, and the model's. */
static const char *traffic_of(const struct watch_window *window, const char *kind)
{
    EACH(traffic, window->traffic)
        if (text_equal(traffic->kind, kind))
            return JOIN(" ", arena_printf("%.2f", traffic->measured),
                        phrase_if(HAS(traffic, model), "(%.2f)", traffic->model));
    return "";
}

/* A line for each window. A document has room for all its parts as well. */
static void draw_windows(struct page *page, const struct trial_section *trial)
{
    struct table table = {0};
    struct watch_window_list windows = {0};
    EACH(run, trial->runs) {
        for (enum io io = 0; io < IO_COUNT; io++) {
            if (!run->io[io].watch)
                continue;
            const struct watch_window *window = PUSH(windows, run->io[io].watch);
            table_row(&table);
            table_text(&table, "Under", window->label);
            table_number(&table, "Drives",
                         traffic_of(window, io == IO_WRITE ? "drive-write" : "drive-read"));
            table_number(&table, "Links", traffic_of(window, io == IO_WRITE ? "nic-rx" : "nic-tx"));
            table_note(&table, window->summary);
        }
    }
    if (!windows.count)
        return;
    page_heading(page, "What was full");
    page_paragraph(page, TONE_QUIET,
                   "Bytes moved for each client byte, with the model's in brackets.%s",
                   page_is_document(page) ? "" : " -o FILE.html shows every part.");
    page_table(page, &table);
    for (size_t i = 0; page_is_document(page) && i < windows.count; i++) {
        page_paragraph(page, TONE_STRONG, "Under %s", windows.items[i]->label);
        watch_draw(page, windows.items[i]);
    }
}

static void add_once(struct texts *notes, const char *note)
{
    if (*note && !texts_have(notes, note))
        PUSH(*notes, note);
}

static const char *where_the_load_ran(const struct trial_run *run)
{
    const char *hosts = phrase_ranges(names_sorted(run->generators), 3);
    const char *load = arena_printf("The load, %s at once, ran on",
                                    phrase_count((double)run->concurrency, "operation"));
    if (!run->load_on_servers)
        return arena_printf("%s %s.", load, hosts);
    return arena_printf("%s the %s; --generators moves it to other hosts.", load,
                        trial_run_loads_others(run)
                            ? "servers themselves, each loading the others, and shared their CPUs "
                              "and NICs"
                            : "server itself, and shared its CPUs");
}

static bool load_shared_full_links(const struct trial_run *run)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        if (run->io[io].watch && text_equal(run->io[io].watch->limit, "nic"))
            return trial_run_loads_others(run);
    return false;
}

static void draw_notes(struct page *page, const struct result *result)
{
    struct texts notes = {0};
    EACH(run, result->trial.runs) {
        const struct ceiling_layout *layout = &run->layout;
        add_once(&notes, arena_printf("%s, in sets of %s.", cluster_of(layout),
                                      phrase_number((double)layout->set_size)));
        add_once(&notes, where_the_load_ran(run));
        add_once(&notes, phrase_if(load_shared_full_links(run),
                                   "Where links were full, that lowers the rate: clients on other "
                                   "hosts may get more."));
    }
    EACH(run, result->trial.runs) {
        const struct ceiling_rate *ceiling = &run->put.ceiling;
        add_once(&notes, phrase_if(run->no_ceiling, "No ceiling: %s.", run->no_ceiling));
        add_once(&notes,
                 phrase_if(ceiling->bytes_per_second > 0 && ceiling->achieved_object_bytes <= 0,
                           "Where the drives were not measured at an object size, the "
                           "ceiling is that for large objects."));
        add_once(&notes, phrase_if(!run->no_ceiling && !ceiling_present(&result->ceiling),
                                   "For the ceilings, give `hwceil report` this result and that of "
                                   "`hwceil qualify`."));
    }
    page_paragraph(page, TONE_QUIET, "%s", phrase_join(" ", notes));
}

static void draw(struct page *page, const struct result *result)
{
    if (!result->trial.runs.count)
        return;
    page_heading(page, "Trial");
    draw_rates(page, &result->trial);
    draw_notes(page, result);
    draw_windows(page, &result->trial);
}

static void add_headlines(struct table *headlines, const struct result *result)
{
    EACH(run, result->trial.runs) {
        const char *put = phrase_after("PUT ", phrase_rate(shown_rate(&run->put.done.rate)));
        const char *get = phrase_after("GET ", phrase_rate(shown_rate(&run->get.done.rate)));
        if (*put && result->trial.runs.count <= MOST_HEADLINES)
            page_headline(headlines, name_among(&result->trial, run), put, TONE_STRONG,
                          JOIN(", ", get, cluster_among(&result->trial, run)));
    }
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    EACH(run, result->trial.runs) {
        for (enum io io = 0; io < IO_COUNT; io++) {
            const struct trial_rate *live = &run->io[io];
            const char *size = phrase_number(run->object_bytes);
            const char *set_size = phrase_number((double)run->layout.set_size);
            const char *nodes = phrase_number((double)run->layout.nodes);
            const char *drives = phrase_number((double)run->layout.drives);
            metrics->labels = (struct labels){
                .operation = operation_keys[io],
                .parity = phrase_number((double)run->layout.parity),
                .object_size = size,
                .set_size = set_size,
                .nodes = nodes,
                .drives = drives,
                .message = arena_printf("object_size=%s set_size=%s nodes=%s drives=%s", size,
                                        set_size, nodes, drives)};
            metrics_add(metrics, "trial_bytes_per_second", metrics_rate(&live->done.rate),
                        "What a real server reached in a trial.");
            metrics_add(metrics, "trial_ceiling_bytes_per_second",
                        KNOWN(&live->ceiling, bytes_per_second),
                        "The ceiling for a trial's parity and size of object.");
            metrics_add(metrics, "trial_achieved_ratio", KNOWN(live, achieved_fraction),
                        "The share of that ceiling that the trial reached.");
        }
    }
}

const struct section trial_section = {draw, add_metrics, "trial", add_headlines};
