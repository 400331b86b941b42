/* Following drives by their serial numbers as they are replaced, moved and lost. */
#include "tests/unit/unit.h"

#include "suite/baseline/compare.h"

/* A letter is a drive's serial number and its position its path; '-' is a path with no drive. */
static struct run_summary summary_with(const char *layout)
{
    struct run_summary summary = {.outcome.status = RUN_VALID};
    for (size_t i = 0; layout[i]; i++)
        if (layout[i] != '-')
            *APPEND(summary.drives) = (struct summary_drive){.id = arena_printf("%c", layout[i]),
                                                             .host = "n",
                                                             .path = arena_printf("/d%zu", i + 1),
                                                             .write = 9,
                                                             .read = 9};
    return summary;
}

/* Runs the layouts in turn, and compares the last one's findings with `want`. */
static void expect(const char *layouts, const char *want)
{
    AUTO_STRLIST struct strlist runs = {0};
    AUTO_HISTORY struct history history = {0};
    AUTO_TEXT struct text got = {0};
    strlist_split(&runs, layouts, " ");
    for (size_t i = 0; i < runs.count; i++) {
        struct run_summary summary = summary_with(runs.items[i]);
        struct result result = {0};
        compare_drives(&(struct job){.result = &result}, &history, &summary);
        history_add(&history, "run", 0, &summary);
        text_free(&got);
        EACH(finding, result.findings)
            text_printf(&got, "%s %.22s;", finding->path, finding->message);
    }
    ASSERT_TEXT(text_string(&got), want);
}

static void a_replaced_drive_is_noted_once_and_a_swap_never(void)
{
    expect("ABC BAC", "");
    expect("ABC AXC", "/d2 another drive is here ;");
    expect("ABC AXC AXC", "");
    expect("ABC BCX", "/d1 another drive is here ;");
    expect("ABC BCX BCX", "");
}

static void a_lost_drive_is_named_even_when_the_others_move_up(void)
{
    expect("ABC A-C A-C", "/d2 has vanished (drive B);");
    expect("ABC BC-", "/d1 has vanished (drive A);");
    expect("ABC BC- BC-", "/d1 has vanished (drive A);");
    expect("ABC BC- ABC", "");
}

UNIT_MAIN(CASE(a_replaced_drive_is_noted_once_and_a_swap_never),
          CASE(a_lost_drive_is_named_even_when_the_others_move_up))
