/* The top of every report: what ran, and the answer. */
#include <string.h>
#include <time.h>

#include "report/render/sections.h"

#define MOST_HOST_BYTES 48 /* half a terminal's line; longer lists are only counted */

static enum verdict verdict_of(const struct result *result)
{
    return !result->verdict && result->incomplete ? VERDICT_INCOMPLETE : result->verdict;
}

static void add_host(struct texts *hosts, const char *host)
{
    if (host && *host)
        PUSH(*hosts, host);
}

static const char *hosts_of(const struct result *result)
{
    struct texts hosts = {0};
    EACH(drive, result->drive)
        add_host(&hosts, drive->host);
    EACH(node, result->jbod)
        add_host(&hosts, node->host);
    EACH(node, result->cpu)
        add_host(&hosts, node->host);
    EACH(node, result->inventory)
        add_host(&hosts, node->host);
    EACH(node, result->net.nodes)
        add_host(&hosts, node->host);
    EACH(run, result->trial.runs)
        EACH(host, run->generators)
            add_host(&hosts, run->load_on_servers ? host : NULL);
    hosts = names_sorted(hosts);
    const char *names = phrase_ranges(hosts, 3);
    return strlen(names) > MOST_HOST_BYTES ? phrase_count((double)hosts.count, "node") : names;
}

static bool read_start(const struct result *result, struct tm *when)
{
    return result->started && strptime(result->started, "%Y-%m-%dT%H:%M:%SZ", when);
}

static void draw_title(struct page *page, const struct result *result)
{
    const char *dot = page_is_document(page) || page->style.unicode ? " · " : ", ";
    char date[40] = "";
    struct tm when = {0};
    if (read_start(result, &when))
        strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", &when);
    const char *took =
        phrase_if(result->seconds >= 1, "took %s", units_duration(result->seconds).text);
    /* Its start is the first run's, and its time that of all. */
    if (text_equal(result->command, "retest") && result->runs.count)
        took = JOIN(" ", phrase_count((double)result->runs.count, "run"), took);
    page->medium->title(
        page, phrase_after("hwceil ", phrase_or(result->command, "report")),
        JOIN(dot, hosts_of(result), date, took, phrase_if(result->redacted, "names redacted")));
}

void summary_add_verdict(struct table *headlines, const struct result *result)
{
    static const char *const shown[] = {NULL, "PASS", "WARN", "FAIL", "INCOMPLETE"};
    static const enum tone tones[] = {TONE_PLAIN, TONE_GOOD, TONE_WARN, TONE_BAD, TONE_BAD};
    enum verdict verdict = verdict_of(result);
    const char *cause = phrase_if(verdict == VERDICT_INCOMPLETE, "a measurement could not finish");
    if (text_equal(result->command, "baseline run") && text_equal(result->baseline.status, "busy"))
        cause = JOIN(", and ", "the run was put off",
                     phrase_if(result->baseline.failures.count, "an earlier failure stands"));
    if (HAS(result, interrupted))
        cause = "the run was interrupted";
    const char *note = JOIN("; ", cause, findings_tally(result));
    if (verdict)
        page_headline(headlines, "Verdict", shown[verdict], tones[verdict],
                      phrase_or(note, "no failures and no warnings"));
}

void summary_draw(struct page *page, const struct result *result)
{
    const struct section *lead = page->lead;
    draw_title(page, result);
    struct table headlines = {0};
    if (!lead)
        ceiling_add_headlines(&headlines, result);
    else if (lead->headlines)
        lead->headlines(&headlines, result);
    if (!lead && !headlines.rows.count)
        s3_section.headlines(&headlines, result);
    if (lead != &plan_section && lead != &compare_section)
        summary_add_verdict(&headlines, result);
    page_headlines(page, &headlines);

    page_paragraph(page, TONE_BAD, "%s", phrase_after("Refused: ", result->error.message));
    if (!lead || (page->style.saved && result->no_ceiling))
        ceiling_draw_caveats(page, result);
}

void summary_add_metrics(struct metrics *metrics, const struct result *result)
{
    struct tm when = {0};
    if (read_start(result, &when))
        metrics_add(metrics, "run_start_timestamp_seconds", (double)timegm(&when),
                    "When the run started.");
    metrics_add(metrics, "run_duration_seconds", KNOWN(result, seconds), "How long the run took.");
    metrics_add(metrics, "run_exit_status", KNOWN(result, exit_status),
                "The status that the command ended with.");
    for (enum verdict each = VERDICT_PASS; verdict_of(result) && verdict_names[each]; each++) {
        metrics->labels.state = verdict_names[each];
        metrics_add(metrics, "verdict", each == verdict_of(result),
                    "1 for the verdict of the run, and 0 for the others.");
    }
}
