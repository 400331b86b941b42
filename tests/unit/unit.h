/* The frame of every unit test program: list the cases in UNIT_MAIN(CASE(a), CASE(b)). */
#pragma once

#include <CUnit/CUnit.h>
#include <jansson.h>
#include <stdbool.h>

#include "tests/unit/sample_json.h"

#define CASE(function)      \
    {                       \
#function, function \
    }

#define UNIT_MAIN(...)                                          \
    int main(void)                                              \
    {                                                           \
        CU_TestInfo cases[] = {__VA_ARGS__, CU_TEST_INFO_NULL}; \
        return unit_run(__FILE__, cases);                       \
    }

/* `share` is relative: 0.01 allows 1% either way. These print both values when they fail. */
#define ASSERT_NEAR(got, want, share) CU_ASSERT(unit_near((double)(got), (double)(want), share))
#define ASSERT_TEXT(got, want) CU_ASSERT(unit_same_text(got, want))
#define ASSERT_CONTAINS(got, part) CU_ASSERT(unit_contains(got, part))

int unit_run(const char *name, CU_TestInfo *cases);
bool unit_near(double got, double want, double share);
bool unit_same_text(const char *got, const char *want);
bool unit_contains(const char *got, const char *part);

/* Parses JSON written with ' in place of ", and aborts if it is not JSON. */
json_t *unit_json(const char *text);

/* The result that `doc` holds; and the result of merging an array of them, as new JSON. */
struct result *unit_result(const json_t *doc);
json_t *unit_merge(const json_t *docs);
