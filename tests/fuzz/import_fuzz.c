/* Other tools' output, plain and packed, with and without labels. */
#include <zstd.h>

#include "report/import/import.h"
#include "tests/fuzz/fuzz.h"

static void check_drives(const json_t *drives)
{
    DOC_EACH(drive, drives) {
        REQUIRE(doc_str(drive, "imported", NULL) && doc_str(drive, "path", NULL));
        const json_t *sides[] = {doc_get(drive, "read"), doc_get(drive, "write")};
        for (size_t i = 0; i < COUNT_OF(sides); i++)
            REQUIRE(!sides[i] || (doc_get(sides[i], "error") != NULL) !=
                                     (doc_real(sides[i], "bytes_per_second", 0) > 0));
    }
}

static void try_import(const struct text *raw, const json_t *options)
{
    json_auto_t *doc = json_object();
    struct error err = {""};
    if (import_file("file", raw, options, doc, &err) < 0) {
        REQUIRE(text_starts(err.text, "file: ") && !strpbrk(err.text, "\n\033"));
        return;
    }
    check_drives(doc_get(doc, "drive"));
    DOC_EACH(node, doc_get(doc, "jbod"))
        check_drives(doc_get(node, "drives"));
    AUTO_TEXT struct text out = {0};
    doc_dump(doc, false, &out);
    REQUIRE(fuzz_is_json(&out));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *options =
        size % 4 ? json_pack("{ssssss}", "host", "n1", "path", "/mnt/d1", "direction", "write")
                 : json_object();
    AUTO_TEXT struct text raw = {0};
    text_add_bytes(&raw, data, size);
    try_import(&raw, options);
    if (size % 8 == 1) {
        size_t room = ZSTD_compressBound(size);
        AUTO_FREE char *packed = xmalloc(room);
        raw.length = 0;
        text_add_bytes(&raw, packed, ZSTD_compress(packed, room, data, size, 1));
        try_import(&raw, options);
    }
    return 0;
}
