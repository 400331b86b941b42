#include "tests/unit/unit.h"

#include <CUnit/Basic.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/alloc.h"
#include "core/doc.h"
#include "report/report.h"
#include "result/merge.h"

int unit_run(const char *name, CU_TestInfo *cases)
{
    CU_SuiteInfo suites[] = {{.pName = name, .pTests = cases}, CU_SUITE_INFO_NULL};
    if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
        return 2;
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    bool passed = CU_get_number_of_failures() == 0 && CU_get_number_of_asserts() > 0;
    CU_cleanup_registry();
    return passed ? 0 : 1;
}

bool unit_near(double got, double want, double share)
{
    if (fabs(got - want) <= fabs(want) * share)
        return true;
    printf("\n    got %.10g, want %.10g within %g%%", got, want, share * 100);
    return false;
}

bool unit_same_text(const char *got, const char *want)
{
    if (got && strcmp(got, want) == 0)
        return true;
    printf("\n    got \"%s\", want \"%s\"", got ? got : "(null)", want);
    return false;
}

bool unit_contains(const char *got, const char *part)
{
    if (got && strstr(got, part))
        return true;
    printf("\n    got \"%s\", which lacks \"%s\"", got ? got : "(null)", part);
    return false;
}

json_t *unit_json(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_error_t error;
    json_t *value = json_loads(copy, 0, &error);
    if (!value) {
        printf("bad JSON in a test: %s at %d\n", error.text, error.position);
        abort();
    }
    return value;
}

struct result *unit_result(const json_t *doc)
{
    struct result *result = ARENA_NEW(struct result);
    struct error err = {0};
    result_from_json(doc, result, &err);
    ASSERT_TEXT(err.text, "");
    return result;
}

json_t *unit_merge(const json_t *docs)
{
    struct result_list results = {0};
    DOC_EACH(doc, docs)
        PUSH(results, unit_result(doc));
    struct result *merged = NULL;
    struct error err = {0};
    result_merge(results, report_analyse, NULL, &merged, &err);
    ASSERT_TEXT(err.text, "");
    return result_to_json(merged);
}
