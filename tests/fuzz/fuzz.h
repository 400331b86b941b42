/* What the libFuzzer targets share. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/doc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Besides not crashing, a parser has promises to keep. */
#define REQUIRE(promise)                                                      \
    do {                                                                      \
        if (!(promise)) {                                                     \
            fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #promise); \
            abort();                                                          \
        }                                                                     \
    } while (0)

static inline char *fuzz_string(const uint8_t *data, size_t size)
{
    return xstrndup(size ? (const char *)data : "", size);
}

static inline bool fuzz_is_json(const struct text *text)
{
    json_auto_t *value = json_loadb(text_string(text), text->length, JSON_REJECT_DUPLICATES, NULL);
    return value != NULL;
}
