/* A saved result, through loading, merging, analysis and every renderer. */
#include "core/random.h"
#include "report/load.h"
#include "report/render/render.h"
#include "report/report.h"
#include "result/merge.h"
#include "tests/fuzz/fuzz.h"

static void render_all(const struct result *result)
{
    for (enum render_format format = RENDER_TERMINAL; format <= RENDER_METRICS; format++) {
        AUTO_TEXT struct text out = {0};
        render_result(result, format, (struct render_style){.unicode = true}, &out);
        REQUIRE(format != RENDER_JSON || fuzz_is_json(&out));
        REQUIRE(format != RENDER_TERMINAL || !strchr(text_string(&out), '\033'));
        /* The seeds have this in their names and messages. */
        REQUIRE(format != RENDER_HTML || !strstr(text_string(&out), "<blink"));
    }
}

static struct result *merged_with_a_copy(struct result *result)
{
    struct error err;
    struct result_list both = {0};
    json_auto_t *json = result_to_json(result);
    struct result *copy = APPEND(both), *merged = NULL;
    REQUIRE(result_from_json(json, copy, &err) == 0);
    copy->started = "2030-01-01T00:00:00Z";
    PUSH(both, result);
    return result_merge(both, report_analyse, NULL, &merged, &err) == 0 ? merged : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_TEXT struct text raw = {0};
    text_add_bytes(&raw, data, size);
    struct result *result = NULL;
    struct error err = {0};
    arena_reset();
    if (load_buffer("file", &raw, &(struct import_options){0}, &result, &err) < 0) {
        REQUIRE(text_starts(err.text, "file: ") && !strpbrk(err.text, "\n\033"));
        return 0;
    }
    if (size % 4 == 0)
        result = merged_with_a_copy(result);
    if (result && report_analyse(result, NULL, &err) == 0)
        render_all(result);
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

static void list_containers(json_t *value, json_t *list)
{
    if (json_array_size(value) || json_object_size(value))
        json_array_append(list, value);
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member)
        list_containers(member, list);
    DOC_EACH(item, value)
        list_containers(item, list);
}

static void change_member(json_t *container, uint64_t dice)
{
    static const double numbers[] = {0, 1, 2, 3, 16, 17, 4096, 1e-300, 0.5, 1e9, 1e15, 1e300};
    size_t place = (dice >> 8) % (json_array_size(container) + json_object_size(container));
    if (json_is_array(container)) {
        if (dice % 2)
            json_array_remove(container, place);
        else
            json_array_append_new(container, json_deep_copy(json_array_get(container, place)));
        return;
    }
    void *member = json_object_iter(container);
    while (place--)
        member = json_object_iter_next(container, member);
    AUTO_FREE char *key = xstrdup(json_object_iter_key(member));
    if (dice % 4 && json_is_number(json_object_iter_value(member)))
        doc_set_real(container, key, numbers[(dice >> 32) % COUNT_OF(numbers)]);
    else
        json_object_del(container, key);
}

/* Most changes to the bytes only break the syntax, so two in three change the tree instead. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    json_auto_t *doc = seed % 3 ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    json_auto_t *containers = json_array();
    list_containers(doc, containers);
    size_t count = json_array_size(containers);
    AUTO_TEXT struct text changed = {0};
    if (count) {
        uint64_t dice = random_mix(seed);
        change_member(json_array_get(containers, dice % count), random_mix(dice));
        doc_dump(doc, false, &changed);
    }
    if (!changed.length || changed.length > most)
        return LLVMFuzzerMutate(data, size, most);
    memcpy(data, changed.data, changed.length);
    return changed.length;
}
