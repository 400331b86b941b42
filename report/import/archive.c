/* The archive that mc support perf saves, read in memory. */
#include <zip.h>

#include "core/units.h"
#include "report/import/source.h"

/* mc writes two entries, and about 100 bytes for each drive. */
#define MOST_ENTRIES 64
#define MOST_ARCHIVE_BYTES (16U << 20)
#define MOST_UNPACKED_BYTES (32U << 20)

static int add_entry(struct source *source, zip_t *archive, zip_uint64_t index, struct text *out)
{
    zip_file_t *file = zip_fopen_index(archive, index, 0);
    if (!file)
        return source_refuse(source, "its zip archive cannot be read: %s", zip_strerror(archive));
    char piece[1 << 14];
    zip_int64_t got = 0;
    /* The size that an entry states may be false, so the bytes are counted. */
    while (out->length <= MOST_UNPACKED_BYTES && (got = zip_fread(file, piece, sizeof piece)) > 0)
        text_add_bytes(out, piece, (size_t)got);
    int rc = 0;
    if (got < 0)
        rc = source_refuse(source, "its zip archive is damaged: %s", zip_file_strerror(file));
    else if (out->length > MOST_UNPACKED_BYTES)
        rc = error_set(source->err, EFBIG, "it unpacks past the limit of %s for a zip archive",
                       units_binary(MOST_UNPACKED_BYTES).text);
    zip_fclose(file);
    text_add(out, "\n");
    return rc;
}

static int add_entries(struct source *source, zip_t *archive, struct text *out)
{
    zip_int64_t count = zip_get_num_entries(archive, 0);
    if (count > MOST_ENTRIES)
        return source_refuse(source, "its zip archive has more than the limit of %d entries",
                             MOST_ENTRIES);
    int rc = 0;
    for (zip_int64_t i = 0; rc == 0 && i < count; i++) {
        const char *name = zip_get_name(archive, (zip_uint64_t)i, ZIP_FL_ENC_RAW);
        /* macOS adds a file of attributes under the name of each one that it packs. */
        if (name && text_ends(name, ".json") && !text_starts(name, "__MACOSX/"))
            rc = add_entry(source, archive, (zip_uint64_t)i, out);
    }
    if (rc == 0 && !out->length)
        return source_refuse(source, "it is a zip archive without the .json file that mc support "
                                     "perf saves; unzip it, and give the files inside");
    return rc;
}

int archive_read_json(struct source *source, const struct text *raw, struct text *out)
{
    if (raw->length > MOST_ARCHIVE_BYTES)
        return error_set(source->err, EFBIG, "it is larger than the limit of %s for a zip archive",
                         units_binary(MOST_ARCHIVE_BYTES).text);
    zip_error_t why;
    zip_error_init(&why);
    zip_source_t *bytes = zip_source_buffer_create(raw->data, raw->length, 0, &why);
    zip_t *archive = bytes ? zip_open_from_source(bytes, ZIP_RDONLY, &why) : NULL;
    int rc;
    if (archive) {
        rc = add_entries(source, archive, out);
        zip_discard(archive);
    } else {
        rc = source_refuse(source, "its zip archive is damaged or cut short: %s",
                           zip_error_strerror(&why));
        zip_source_free(bytes);
    }
    zip_error_fini(&why);
    return rc;
}
