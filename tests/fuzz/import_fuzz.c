/* Other tools' output, plain and packed, with and without labels. */
#include <zstd.h>

#include "report/import/import.h"
#include "tests/fuzz/fuzz.h"

static void check_drive(const char *tool, const char *path, const struct figure rates[IO_COUNT])
{
    REQUIRE(tool && path);
    for (enum io io = 0; io < IO_COUNT; io++)
        REQUIRE(!figure_present(&rates[io]) ||
                (rates[io].error != NULL) != (rates[io].bytes_per_second > 0));
}

static void try_import(const struct text *raw, const struct import_options *options)
{
    struct result result = {0};
    struct error err = {0};
    if (import_file("file", raw, options, &result, &err) < 0) {
        REQUIRE(text_starts(err.text, "file: ") && !strpbrk(err.text, "\n\033"));
        return;
    }
    EACH(drive, result.drive)
        check_drive(drive->method.imported, drive->path, drive->io);
    EACH(node, result.jbod)
        EACH(drive, node->drives)
            check_drive(drive->imported, drive->path, drive->io);
    json_auto_t *json = result_to_json(&result);
    AUTO_TEXT struct text out = {0};
    doc_dump(json, false, &out);
    REQUIRE(fuzz_is_json(&out));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct import_options options = {0};
    options.only_file = size % 8 == 4;
    if (size % 4)
        options = (struct import_options){.host = "n1", .path = "/mnt/d1", .direction = "write"};
    AUTO_TEXT struct text raw = {0};
    text_add_bytes(&raw, data, size);
    try_import(&raw, &options);
    if (size % 8 == 1) {
        size_t room = ZSTD_compressBound(size);
        AUTO_FREE char *packed = xmalloc(room);
        raw.length = 0;
        text_add_bytes(&raw, packed, ZSTD_compress(packed, room, data, size, 1));
        try_import(&raw, &options);
    }
    arena_reset();
    return 0;
}
