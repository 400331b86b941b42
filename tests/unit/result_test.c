/* Records and their tables; and that the options and the manual agree with those tables. */
#include "tests/unit/unit.h"

#include <string.h>

#include "cli/command.h"
#include "core/doc.h"
#include "core/file.h"
#include "core/map.h"
#include "result/file.h"

static struct error err;

static void a_copied_list_grows_by_itself(void)
{
    struct texts first = {0};
    PUSH(first, "a");
    struct texts second = first;
    PUSH(first, "b");
    PUSH(second, "c");
    ASSERT_TEXT(first.items[1], "b");
    ASSERT_TEXT(second.items[1], "c");
}

static void zero_is_written_only_when_it_is_a_result(void)
{
    struct net_link link = {.from = "a", .to = "b", .segments = 0};
    SET(&link, retransmits, 0);
    json_auto_t *got = net_link_to_json(&link);
    json_auto_t *want = unit_json("{'from': 'a', 'to': 'b', 'retransmits': 0}");
    CU_ASSERT(json_equal(got, want));
}

static void unknown_and_unreadable_fields_are_written_back(void)
{
    json_auto_t *doc = unit_json(
        "{'format': 1, 'later': [1], 'drive': [{'host': 'a', 'path': '/d', 'wwn': 7, 'sweep': "
        "[{'write': {'bytes': -1}}], 'write': {'steady': false, 'next': {'x': 1}}}], 'summary': "
        "{'links': [['a>b', 'a', 'b', 0]]}, 'topology': {'pools': [{'hosts': ['a'], "
        "'paths_by_host': {'a': ['/d']}}]}, 'inventory': [{'host': 'a', 'drives': []}], "
        "'findings': []}");
    struct result *result = unit_result(doc);
    CU_ASSERT(!result->drive.items[0]->identity.wwn);
    CU_ASSERT(!figure_present(&result->drive.items[0]->depths.sweep.items[0]->write));
    for (int indent = 0; indent < 2; indent++) {
        AUTO_TEXT struct text text = {0}, whole = {0};
        result_dump(result, indent, &text);
        struct result again = {0};
        CU_ASSERT(result_parse(&text, &again, &err) == 0);
        json_auto_t *back = result_to_json(&again);
        CU_ASSERT(json_equal(back, doc));
        /* Written in pieces, it is laid out as jansson would lay out the whole. */
        doc_dump(back, indent, &whole);
        ASSERT_TEXT(text.data, whole.data);
    }
}

static bool holds(const struct field *field, const struct opt_row *row)
{
    if (row->flags & OPT_REPEATS)
        return field->kind == KIND_TEXTS;
    if (row->type == OPT_FLAG)
        return field->kind == KIND_FLAG;
    if (row->type == OPT_TEXT || row->type == OPT_CHOICE)
        return row->parse || field->kind == KIND_TEXT || field->kind == KIND_CHOICE;
    bool whole = row->type == OPT_COUNT || row->type == OPT_SIZE || row->type == OPT_OBJECT_SIZE;
    return field->kind == KIND_NUMBER || field->kind == KIND_NUMBERS ||
           (whole && field->kind == KIND_COUNT);
}

static void every_option_has_a_field_of_its_type(void)
{
    for (const struct command *const *command = cli_commands; *command; command++) {
        for (const struct opt_group *group = (*command)->groups; group->rows; group++) {
            for (const struct opt_row *row = group->rows; row->name; row++) {
                AUTO_FREE char *key = xstrdup(row->name);
                for (char *mark = key; (mark = strpbrk(mark, "-."));)
                    *mark = '_';
                const struct field *field = record_field(options_type(), key);
                bool sound = row->flags & OPT_REFUSED || (field && holds(field, row));
                ASSERT_TEXT(sound ? "" : row->name, "");
            }
        }
    }
}

/* Whether `word` stands between backticks, alone or as a step of a path such as `a.b[].c`. */
static bool names(const char *page, const char *word)
{
    for (const char *at = page; (at = strstr(at, word)); at++)
        if (at > page && strchr("`.{,", at[-1]) && strchr("`.[},", at[strlen(word)]))
            return true;
    return false;
}

static void assert_documented(const char *page, const struct record_type *type, struct map *seen)
{
    for (const struct field *field = type->fields; field->name; field++) {
        if (field->flags & FIELD_INTERNAL)
            continue;
        if (field->kind != KIND_INLINE && !names(page, field->name))
            ASSERT_TEXT(arena_printf("%s.%s", type->name, field->name), "in docs/format.md");
        bool has_keys = !(field->flags & (FIELD_TUPLES | FIELD_KEYED));
        if (field->type && field->kind != KIND_POINTER && has_keys &&
            map_add(seen, field->type()->name, NULL))
            assert_documented(page, field->type(), seen);
    }
}

static void the_manual_has_every_field(void)
{
    AUTO_TEXT struct text page = {0};
    CU_ASSERT_FATAL(file_read(TESTS_DIR "/../docs/format.md", 1 << 20, &page, &err) == 0);
    AUTO_MAP struct map seen = {0};
    assert_documented(page.data, result_type(), &seen);
}

/* Its rows are: | `code`, `code` | severities | when | */
static void the_manual_has_every_finding_with_its_severity(void)
{
    AUTO_TEXT struct text page = {0};
    AUTO_STRLIST struct strlist lines = {0};
    CU_ASSERT_FATAL(file_read(TESTS_DIR "/../docs/findings.md", 1 << 20, &page, &err) == 0);
    strlist_split(&lines, page.data, "\n");
    size_t listed = 0;
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_STRLIST struct strlist cells = {0}, codes = {0};
        strlist_split(&cells, lines.items[i], "|");
        if (text_starts(lines.items[i], "| `") && cells.count >= 3)
            strlist_split(&codes, cells.items[0], "`, ");
        for (size_t code = 0; code < codes.count; code++, listed++) {
            const char *severity = "a code of the catalogue";
            for (size_t kind = 0; kind < FINDING_COUNT; kind++)
                if (text_equal(finding_catalogue[kind].code, codes.items[code]))
                    severity = severity_names[finding_catalogue[kind].severity];
            ASSERT_CONTAINS(arena_printf("%s:%s", codes.items[code], cells.items[1]), severity);
        }
    }
    for (size_t kind = 0; kind < FINDING_COUNT; kind++)
        if (!names(page.data, finding_catalogue[kind].code))
            ASSERT_TEXT(finding_catalogue[kind].code, "in docs/findings.md");
    CU_ASSERT(listed == FINDING_COUNT);
}

UNIT_MAIN(CASE(a_copied_list_grows_by_itself), CASE(zero_is_written_only_when_it_is_a_result),
          CASE(unknown_and_unreadable_fields_are_written_back),
          CASE(every_option_has_a_field_of_its_type), CASE(the_manual_has_every_field),
          CASE(the_manual_has_every_finding_with_its_severity))
