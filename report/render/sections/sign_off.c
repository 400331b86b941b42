/* What a retest changed, each requirement with its margin, and where the figures came from. */
#include <string.h>

#include "report/render/part_names.h"
#include "report/render/sections.h"

#define MOST_HOST_RANGES 4

static const char *part_name(const char *host, const char *path)
{
    return phrase_part((struct part_name){.host = host, .path = path});
}

static const char *figure_name(const char *direction)
{
    if (text_equal(direction, way_keys[WAY_TX]))
        return "send";
    return text_equal(direction, way_keys[WAY_RX]) ? "receive" : direction;
}

static void add_finding(struct table *table, const struct retested_finding *finding,
                        const char *outcome, enum tone tone)
{
    const char *part =
        phrase_part((struct part_name){.host = finding->host,
                                       .path = finding->path,
                                       .peer = finding->peer,
                                       .direction = finding->peer ? finding->direction : NULL});
    part = JOIN(", ", part, phrase_if(finding->network, "%s network", finding->network));
    /* One without figures still needs its row. */
    for (size_t i = 0; !i || i < finding->rates.count; i++) {
        struct changed_rate rate =
            finding->rates.count ? *finding->rates.items[i] : (struct changed_rate){0};
        const char *unknown = rate.direction ? "none" : "";
        table_row(table);
        table_text(table, "", i ? NULL : outcome)->tone = tone;
        table_text(table, "Finding", i ? NULL : finding->code);
        table_text(table, "Part", i ? NULL : part);
        table_text(table, "Figure", figure_name(rate.direction));
        table_number(table, "Before",
                     phrase_or(phrase_rate(rate.before_bytes_per_second), unknown));
        table_number(table, "After", phrase_or(phrase_rate(rate.after_bytes_per_second), unknown));
    }
}

static void tell_replaced(struct page *page, const struct replaced_part_list *parts,
                          const char *when)
{
    EACH(part, *parts)
        page_paragraph(page, TONE_PLAIN, "%s was replaced%s: serial %s is now %s.",
                       phrase_or(part_name(part->host, part->path), "A part"), when,
                       phrase_or(part->before_serial, "?"), phrase_or(part->after_serial, "?"));
}

static void draw_retest(struct page *page, const struct result *result)
{
    const struct retest_section *retest = &result->retest;
    if (!retest_section_present(retest))
        return;
    struct table table = {0};
    EACH(finding, retest->remaining)
        add_finding(&table, finding, "remains", TONE_BAD);
    EACH(finding, retest->cleared)
        add_finding(&table, finding, "cleared", TONE_GOOD);
    EACH(finding, retest->cleared_earlier)
        add_finding(&table, finding, "cleared earlier", TONE_QUIET);
    page_heading(page, "Retest");
    page_table(page, &table);
    if (!retest->remaining.count && !retest->cleared.count)
        page_paragraph(page, TONE_QUIET, "No finding called for a retest.");
    tell_replaced(page, &retest->replaced, "");
    tell_replaced(page, &retest->replaced_earlier, " earlier");
}

static const char *amount(const struct requirement_check *row, double value)
{
    if (text_equal(row->unit, "bytes_per_second"))
        return arena_text(units_rate(value).text);
    return text_equal(row->unit, "bytes") ? arena_text(units_decimal(value).text)
                                          : phrase_number(value);
}

static void draw_requirements(struct page *page, const struct sign_off *sign_off)
{
    struct table table = {0};
    EACH(row, sign_off->requirements) {
        table_row(&table);
        table_text(&table, "Requirement", phrase_after("--", row->option));
        table_number(&table, "Asked", amount(row, row->asked));
        table_number(&table, "Measured", HAS(row, measured) ? amount(row, row->measured) : NULL);
        table_number(&table, "Margin", phrase_if(HAS(row, margin), "%+.1f%%", 100 * row->margin));
        table_text(&table, "Verdict", row->verdict)->tone =
            text_equal(row->verdict, "pass") ? TONE_GOOD : TONE_BAD;
        table_spare_text(&table, "Set by", part_name(row->host, row->path));
        table_spare_number(&table, "Run", row->run ? phrase_number((double)row->run) : NULL);
    }
    page_table(page, &table);
}

/* "drive, jbod on node2; net on 8 hosts" */
static const char *describe_contributions(const struct contribution_list *gave)
{
    struct texts clauses = {0}, sections = {0};
    const char *where = NULL, *name = NULL;
    EACH(part, *gave) {
        /* The first list of a section speaks for the rest. */
        const char *list = phrase_or(part->section, "?"), *previous = name;
        name = arena_printf("%.*s", (int)strcspn(list, "."), list);
        if (text_equal(name, previous))
            continue;
        const char *hosts = phrase_ranges(part->hosts, MOST_HOST_RANGES);
        if (where && part->hosts.count && !text_equal(where, hosts)) {
            PUSH(clauses, arena_printf("%s on %s", phrase_join(", ", sections), where));
            sections = (struct texts){0};
        }
        where = part->hosts.count ? hosts : where;
        PUSH(sections, name);
    }
    if (!sections.count)
        return "none";
    const char *names = phrase_join(", ", sections);
    PUSH(clauses, where ? arena_printf("%s on %s", names, where) : names);
    return phrase_join("; ", clauses);
}

static void tell_kept_rates(struct page *page, const struct result *result)
{
    struct texts hosts = {0};
    EACH(window, result->jbod) {
        bool kept = false;
        EACH(drive, window->drives)
            kept |= drive->alone.write.run || drive->alone.read.run;
        if (kept)
            PUSH(hosts, window->host);
    }
    if (hosts.count)
        page_paragraph(
            page, TONE_PLAIN,
            "On %s, drives that had not changed keep their rates alone from an earlier run.",
            phrase_ranges(hosts, MOST_HOST_RANGES));
}

static void draw_runs(struct page *page, const struct result *result)
{
    struct table table = {0};
    EACH(run, result->runs) {
        if (run_index == page->most_rows)
            break;
        table_row(&table);
        table_number(&table, "Run", phrase_number((double)run_index + 1));
        table_text(&table, "Started", run->started);
        table_text(&table, "Command", run->command);
        table_text(&table, "Profile", run->profile);
        table_add(&table, "Its figures that count", COLUMN_NOTE,
                  describe_contributions(&run->gave));
    }
    page_table(page, &table);
    if (table.rows.count < result->runs.count)
        page_paragraph(page, TONE_QUIET, "The JSON has all %zu runs.", result->runs.count);
    const char *profile = result_options(result).run.profile;
    if (!result->runs.count && result->started && profile)
        page_paragraph(page, TONE_PLAIN, "Every figure is from the run of %s, with the %s profile.",
                       result->started, profile);
}

static void draw(struct page *page, const struct result *result)
{
    const struct sign_off *sign_off = &result->sign_off;
    if (!sign_off_present(sign_off) && !(result->runs.count && page_is_document(page)))
        return;
    page_heading(page, sign_off_present(sign_off) ? "Sign-off" : "Runs");
    draw_requirements(page, sign_off);
    draw_runs(page, result);
    tell_kept_rates(page, result);
    if (sign_off->not_checked.count)
        page_paragraph(page, TONE_PLAIN, "Not checked: %s.",
                       phrase_join("; ", sign_off->not_checked));
}

const struct section retest_section = {.draw = draw_retest};
const struct section sign_off_section = {.draw = draw};
