/*
 * The bytes of an object, made on demand at any offset, at about the cost of a copy. Each 4 KiB
 * block is a piece of a small random pool under a mask of its own, so no two blocks are alike and
 * neither compression nor deduplication finds anything.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A stretch of one object. */
struct s3_span {
    uint64_t identity, offset, length;
};

void s3_content_fill(uint64_t identity, uint64_t offset, void *out, size_t length);
bool s3_content_matches(uint64_t identity, uint64_t offset, const void *bytes, size_t length);
