/* A saved result, through loading, merging, analysis and every renderer. */
#include "report/load.h"
#include "report/render/render.h"
#include "report/report.h"
#include "tests/fuzz/fuzz.h"

static void render_all(const json_t *doc)
{
    for (enum render_format format = RENDER_TERMINAL; format <= RENDER_METRICS; format++) {
        AUTO_TEXT struct text out = {0};
        render_document(doc, format, (struct render_style){.unicode = true}, &out);
        REQUIRE(format != RENDER_JSON || fuzz_is_json(&out));
        REQUIRE(format != RENDER_TERMINAL || !strchr(text_string(&out), '\033'));
        /* The seeds have this in their names and messages. */
        REQUIRE(format != RENDER_HTML || !strstr(text_string(&out), "<blink"));
    }
}

static json_t *merged_with_a_copy(json_t *doc)
{
    json_t *copy = json_deep_copy(doc), *merged = NULL;
    doc_set_str(copy, "started", "2030-01-01T00:00:00Z");
    json_auto_t *both = json_pack("[Oo]", doc, copy);
    struct error err;
    return load_merge(both, &merged, &err) == 0 ? merged : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_TEXT struct text raw = {0};
    text_add_bytes(&raw, data, size);
    json_auto_t *options = json_object();
    json_auto_t *loaded = NULL;
    struct error err = {""};
    if (load_buffer("file", &raw, options, &loaded, &err) < 0) {
        REQUIRE(text_starts(err.text, "file: ") && !strpbrk(err.text, "\n\033"));
        return 0;
    }
    json_auto_t *doc = size % 4 ? json_incref(loaded) : merged_with_a_copy(loaded);
    if (doc && report_analyse(doc, options, &err) == 0)
        render_all(doc);
    return 0;
}
