#include "tests/unit/import_support.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/file.h"
#include "report/import/import.h"
#include "tests/unit/unit.h"

int import_bytes(const void *bytes, size_t length, const char *options, json_t *doc,
                 struct error *err)
{
    AUTO_TEXT struct text raw = {0};
    text_add_bytes(&raw, bytes, length);
    json_auto_t *parsed = unit_json(options);
    struct import_options labels = {0};
    struct result result = {0};
    CU_ASSERT(import_options_from_json(parsed, &labels, err) == 0);
    int rc = import_file("sample", &raw, &labels, &result, err);
    json_object_update_new(doc, result_to_json(&result));
    return rc;
}

static json_t *must_import(const char *bytes, size_t length, const char *options)
{
    json_t *doc = json_object();
    struct error err;
    if (import_bytes(bytes, length, options, doc, &err) < 0)
        ASSERT_TEXT(err.text, "no error");
    return doc;
}

/* As a ticket, a mail or a terminal shows it. */
static void check_pasted(const json_t *doc, const char *text, const char *options)
{
    static const char *const around[][2] = {
        {"    ", ""}, {"\t", ""}, {"> ", ""}, {">> > ", ""}, {"\033[1;32m", "\033[0m"}};
    for (size_t i = 0; i < COUNT_OF(around); i++) {
        AUTO_TEXT struct text pasted = {0};
        for (const char *line = text; *line;) {
            int length = (int)strcspn(line, "\n");
            text_printf(&pasted, "%s%.*s%s\n", around[i][0], length, line, around[i][1]);
            line += length + (line[length] == '\n');
        }
        json_auto_t *again = must_import(pasted.data, pasted.length, options);
        if (!json_equal(doc, again))
            ASSERT_TEXT(pasted.data, "read as the plain text is");
    }
}

json_t *imported(const char *text, const char *options)
{
    json_t *doc = must_import(text, strlen(text), options);
    check_pasted(doc, text, options);
    AUTO_TEXT struct text windows = {0};
    text_add(&windows, "\ufeff");
    for (const char *at = text; *at; at++)
        text_printf(&windows, "%s%c", *at == '\n' ? "\r" : "", *at);

    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        size_t left = windows.length, room = 2 * left;
        AUTO_FREE char *saved = xmalloc(room);
        char *in = windows.data, *out = saved;
        iconv_t converter = iconv_open(encodings[i], "UTF-8");
        CU_ASSERT(iconv(converter, &in, &left, &out, &room) == 0);
        iconv_close(converter);
        json_auto_t *again = must_import(saved, (size_t)(out - saved), options);
        CU_ASSERT(json_equal(doc, again));
    }
    return doc;
}

static char *with_double_quotes(const char *text)
{
    char *copy = xstrdup(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

json_t *imported_json(const char *text, const char *options)
{
    AUTO_FREE char *json = with_double_quotes(text);
    return imported(json, options);
}

const char *refusal(const char *text, const char *options)
{
    static struct error err;
    json_auto_t *doc = json_object();
    return import_bytes(text, strlen(text), options, doc, &err) < 0 ? err.text : "accepted";
}

const char *refusal_json(const char *text, const char *options)
{
    AUTO_FREE char *json = with_double_quotes(text);
    return refusal(json, options);
}

const char *sample(const char *name)
{
    static struct text text;
    text.length = 0;
    AUTO_FREE char *path = xasprintf("%s/samples/import/%s", TESTS_DIR, name);
    struct error err;
    if (file_read(path, 1 << 20, &text, &err) < 0)
        ASSERT_TEXT(err.text, "no error");
    return text_string(&text);
}

json_t *value_at(const json_t *doc, const char *path)
{
    AUTO_STRLIST struct strlist steps = {0};
    strlist_split(&steps, path, ".");
    json_t *value = (json_t *)doc;
    for (size_t i = 0; i < steps.count; i++)
        value = json_is_array(value) ? json_array_get(value, strtoul(steps.items[i], NULL, 10))
                                     : doc_get(value, steps.items[i]);
    return value;
}

double number_at(const json_t *doc, const char *path)
{
    return json_is_number(value_at(doc, path)) ? json_number_value(value_at(doc, path)) : -1;
}

const char *text_at(const json_t *doc, const char *path)
{
    return json_is_string(value_at(doc, path)) ? json_string_value(value_at(doc, path))
                                               : "(absent)";
}
