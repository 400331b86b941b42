/* Following drives by their serial numbers as they are replaced, moved and lost. */
#include "tests/unit/unit.h"

#include "suite/baseline/compare.h"

/* A letter is a drive's serial number and its position its path; '-' is a path with no drive. */
static json_t *summary_with(const char *layout)
{
    json_t *summary = unit_json("{'status': 'valid', 'started': '', 'drives': []}");
    for (size_t i = 0; layout[i]; i++) {
        AUTO_FREE char *path = xasprintf("/d%zu", i + 1);
        if (layout[i] != '-')
            json_array_append_new(doc_get(summary, "drives"),
                                  json_pack("[s# s s i i]", &layout[i], 1, "n", path, 9, 9));
    }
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
        json_auto_t *summary = summary_with(runs.items[i]);
        json_auto_t *doc = json_object();
        compare_drives(&(struct job){.doc = doc}, &history, summary);
        history_add(&history, "run", 0, summary);
        text_free(&got);
        DOC_EACH(finding, doc_get(doc, "findings"))
            text_printf(&got, "%s %.22s;", doc_str(finding, "path", ""),
                        doc_str(finding, "message", ""));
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

static void a_count_that_is_not_a_number_is_damage(void)
{
    json_auto_t *summary = summary_with("A");
    CU_ASSERT(history_summary_is_sound(summary));
    doc_set_str(summary, "regressions", "1");
    CU_ASSERT(!history_summary_is_sound(summary));
}

UNIT_MAIN(CASE(a_replaced_drive_is_noted_once_and_a_swap_never),
          CASE(a_lost_drive_is_named_even_when_the_others_move_up),
          CASE(a_count_that_is_not_a_number_is_damage))
