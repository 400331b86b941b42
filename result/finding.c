#include "result/finding.h"

#include <assert.h>

#include "core/map.h"
#include "core/units.h"

const struct finding_kind finding_catalogue[FINDING_COUNT] = {
#define FINDING(name, code, severity, part, remedy) \
    {code, SEVERITY_##severity, CONCERNS_##part, remedy},
#include "result/catalogue.def"
#undef FINDING
};

struct finding *finding_add(struct finding_list *findings, enum finding_code code, const char *host,
                            const char *path, const char *format, ...)
{
    assert(code < FINDING_COUNT);
    struct finding *finding = APPEND(*findings);
    finding->code = finding_catalogue[code].code;
    finding->severity = finding_catalogue[code].severity;
    finding->remedy = finding_catalogue[code].remedy;
    finding->host = arena_text(host);
    finding->path = arena_text(path);
    va_list args;
    va_start(args, format);
    finding->message = arena_vprintf(format, args);
    va_end(args);
    return finding;
}

struct finding *finding_mark_derived(struct finding *finding)
{
    finding->derived = true;
    return finding;
}

bool finding_is(const struct finding *finding, enum finding_code code)
{
    return text_equal(finding->code, finding_catalogue[code].code);
}

bool finding_is_of_network(const struct finding *finding)
{
    for (enum finding_code code = 0; code < FINDING_COUNT; code++) {
        enum concern concerns = finding_catalogue[code].concerns;
        if (finding_is(finding, code) && (concerns == CONCERNS_NIC || concerns == CONCERNS_LINK))
            return true;
    }
    /* Of a whole host, it means that the host was left out of a mesh. */
    if (finding_is(finding, FINDING_NOT_MEASURED) && !finding->path)
        return true;
    return finding->network || finding->peer || finding->interface ||
           text_equal(finding->probe, "net") || finding_is(finding, FINDING_FABRIC) ||
           text_equal(finding->option, "require-nic");
}

void finding_set_network(struct finding *finding, enum network network)
{
    if (finding->network)
        return;
    finding->network = network_names[network];
    finding->message = arena_printf("on the %s network, %s", finding->network,
                                    finding->message ? finding->message : "");
}

enum network finding_network(const struct finding *finding)
{
    bool of_clients = text_equal(finding->network, network_names[NETWORK_CLIENT]);
    return of_clients ? NETWORK_CLIENT : NETWORK_DATA;
}

bool finding_stopped_a_test(const struct finding *finding)
{
    static const enum finding_code codes[] = {
        FINDING_IO_ERROR,  FINDING_STALLED,     FINDING_UNREACHABLE, FINDING_RESOURCE_LIMIT,
        FINDING_S3_ERRORS, FINDING_S3_LEFTOVER, FINDING_S3_LOG,      FINDING_SERVER_FAILED};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (finding_is(finding, codes[i]))
            return true;
    return false;
}

const char *finding_subject(const struct finding *finding)
{
    const char *names[] = {finding->code,      finding->host,  finding->path,   finding->peer,
                           finding->direction, finding->probe, finding->option, finding->interface};
    AUTO_TEXT struct text key = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        text_printf(&key, "%s\n", names[i] ? names[i] : "");
    text_add(&key, network_names[finding_network(finding)]);
    return arena_text(key.data);
}

void finding_add_evidence(struct finding *finding, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *sentence = arena_vprintf(format, args);
    va_end(args);
    if (!texts_have(&finding->evidence, sentence))
        PUSH(finding->evidence, sentence);
}

void finding_mark_soaked(struct finding *finding, double by_seconds)
{
    finding->probe = "soak";
    if (by_seconds > 0)
        finding_add_evidence(finding, "it happened in the lap that ended %s into the soak",
                             units_duration(by_seconds).text);
    if (finding->severity == SEVERITY_FAIL)
        finding_add_evidence(finding, "only a soak that lasts as long can clear it, and `hwceil "
                                      "retest` runs one");
}

bool finding_is_of_soak(const struct finding *finding)
{
    return text_equal(finding->probe, "soak");
}

void findings_drop_derived(struct result *result)
{
    struct finding_list kept = {0};
    EACH(finding, result->findings)
        if (!finding->derived)
            PUSH(kept, finding);
    result->findings = kept;
}

static int gravest_first(const void *a, const void *b)
{
    return (int)((const struct finding *)b)->severity - (int)((const struct finding *)a)->severity;
}

void findings_conclude(struct result *result)
{
    static const enum verdict verdicts[SEVERITY_COUNT] = {VERDICT_PASS, VERDICT_WARN, VERDICT_FAIL};
    AUTO_MAP struct map seen = {0};
    struct finding_list distinct = {0};
    EACH(finding, result->findings) {
        json_auto_t *json = finding_to_json(finding);
        AUTO_FREE char *whole = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
        if (map_add(&seen, whole, NULL))
            PUSH(distinct, finding);
    }
    list_sort(&distinct, gravest_first);
    SET(result, findings, distinct);
    result->verdict = distinct.count ? verdicts[distinct.items[0]->severity] : VERDICT_PASS;
    if (result_unfinished(result))
        result->verdict = VERDICT_INCOMPLETE;
}
