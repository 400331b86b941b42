/* The top of every report: what ran, and the answer. */
#include <time.h>

#include "report/render/sections.h"
#include "report/render/words.h"

static const struct verdict {
    const char *name, *shown;
    enum tone tone;
} verdicts[] = {
    {"pass", "PASS", TONE_GOOD},
    {"warn", "WARN", TONE_WARN},
    {"fail", "FAIL", TONE_BAD},
    {"incomplete", "INCOMPLETE", TONE_BAD},
};

static const char *verdict_of(const json_t *doc, enum tone *tone)
{
    const char *name = doc_str(doc, "verdict", doc_bool(doc, "incomplete") ? "incomplete" : NULL);
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        if (text_equal(name, verdicts[i].name)) {
            *tone = verdicts[i].tone;
            return verdicts[i].shown;
        }
    }
    return NULL;
}

static void add_hosts(struct text *out, const json_t *doc)
{
    static const char *const sections[] = {"drive", "jbod", "inventory"};
    json_auto_t *hosts = json_object();
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        DOC_EACH(record, doc_get(doc, sections[i]))
            doc_set_bool(hosts, doc_str(record, "host", ""), true);
    DOC_EACH(node, doc_get(doc_get(doc, "net"), "nodes"))
        doc_set_bool(hosts, doc_str(node, "host", ""), true);
    json_object_del(hosts, "");
    AUTO_TEXT struct text names = {0};
    words_add_ranges(&names, hosts, 3);
    if (names.length > 48)
        text_add(out, words_count((double)json_object_size(hosts), "node").text);
    else
        text_add(out, text_string(&names));
}

static bool read_start(const json_t *doc, struct tm *when)
{
    *when = (struct tm){0};
    return strptime(doc_str(doc, "started", ""), "%Y-%m-%dT%H:%M:%SZ", when) != NULL;
}

static void draw_title(struct page *page, const json_t *doc)
{
    AUTO_FREE char *title = xasprintf("hwceil %s", doc_str(doc, "command", "report"));
    AUTO_TEXT struct text subtitle = {0};
    const char *dot = page_is_document(page) || page->style.unicode ? " · " : ", ";
    char date[40];
    struct tm when;
    add_hosts(&subtitle, doc);
    if (read_start(doc, &when) && strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", &when))
        words_add(&subtitle, dot, "%s", date);
    if (doc_real(doc, "seconds", 0) >= 1)
        words_add(&subtitle, dot, "took %s", units_duration(doc_real(doc, "seconds", 0)).text);
    if (doc_bool(doc, "redacted"))
        words_add(&subtitle, dot, "names redacted");
    page->medium->title(page, title, text_string(&subtitle));
}

void summary_add_verdict(struct table *headlines, const json_t *doc)
{
    enum tone tone = TONE_PLAIN;
    const char *verdict = verdict_of(doc, &tone);
    if (!verdict)
        return;
    AUTO_TEXT struct text note = {0}, tally = {0};
    findings_add_tally(&tally, doc);
    if (doc_get(doc, "interrupted"))
        text_add(&note, "the run was interrupted");
    else if (text_equal(verdict, "INCOMPLETE"))
        text_add(&note, "a measurement could not finish");
    words_add(&note, "; ", "%s", text_string(&tally));
    page_headline(headlines, "Verdict", verdict, tone,
                  note.length ? note.data : "no failures and no warnings");
}

void summary_draw(struct page *page, const json_t *doc)
{
    const struct section *lead = page->lead;
    draw_title(page, doc);
    AUTO_TABLE struct table headlines = page_headlines_new();
    if (!lead)
        ceiling_add_headlines(&headlines, doc);
    else if (lead->headlines)
        lead->headlines(&headlines, doc);
    if (!lead && !table_rows(&headlines))
        s3_section.headlines(&headlines, doc);
    if (lead != &plan_section && lead != &compare_section)
        summary_add_verdict(&headlines, doc);
    page_headlines(page, &headlines);

    const char *refusal = doc_str(doc_get(doc, "error"), "message", NULL);
    if (refusal)
        page_paragraph(page, TONE_BAD, "Refused: %s", refusal);
    if (!lead || (page->style.saved && doc_get(doc, "no_ceiling")))
        ceiling_draw_caveats(page, doc);
}

void summary_add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric start = {"run_start_timestamp_seconds", "When the run started.",
                                        false},
                               duration = {"run_duration_seconds", "How long the run took.", false},
                               status = {"run_exit_status",
                                         "The status that the command ended with.", false},
                               verdict = {"verdict",
                                          "1 for the verdict of the run, and 0 for the others.",
                                          false};
    struct tm when;
    if (read_start(doc, &when))
        metrics_add(metrics, &start, NULL, (double)timegm(&when));
    metrics_add_field(metrics, &duration, NULL, doc, "seconds");
    metrics_add_field(metrics, &status, NULL, doc, "exit_status");
    enum tone tone = TONE_PLAIN;
    const char *shown = verdict_of(doc, &tone);
    for (size_t i = 0; shown && i < COUNT_OF(verdicts); i++)
        metrics_add(metrics, &verdict, &(struct labels){.state = verdicts[i].name},
                    shown == verdicts[i].shown);
}
