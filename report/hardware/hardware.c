#include "report/hardware/hardware.h"

#include "report/hardware/checks.h"

#define MOST_CAUSES 8

/* Under these drivers the CPU picks its own frequency, and `powersave` still lets it rise. */
static bool scales_itself(const char *driver)
{
    return text_equal(driver, "intel_pstate") || text_equal(driver, "amd-pstate-epp") ||
           text_equal(driver, "amd_pstate_epp");
}

static void check_host(struct parts *parts, const struct part *part)
{
    const json_t *cpu = doc_get(part->record, "cpu");
    const char *governor = doc_str(cpu, "governor", "performance");
    bool pinned =
        text_equal(governor, "powersave") && !scales_itself(doc_str(cpu, "frequency_driver", NULL));
    if (!text_equal(governor, "performance")) {
        json_t *finding =
            parts_report(parts, part, pinned ? SEVERITY_WARN : SEVERITY_INFO, "cpu-governor",
                         "Run cpupower frequency-set -g performance, or choose a "
                         "tuned profile that does.",
                         "its CPU governor is %s, not performance", governor);
        if (pinned)
            findings_add_evidence(parts_blame(parts, part, finding),
                                  "powersave holds these CPUs at their lowest frequency");
    }
    AUTO_TEXT struct text unchecked = {0};
    DOC_EACH(item, doc_get(part->record, "unchecked"))
        if (json_is_string(item))
            text_printf(&unchecked, "%s%s", unchecked.length ? " or " : "",
                        json_string_value(item));
    const char *library = doc_str(part->record, "built_without", NULL);
    if (unchecked.length && library)
        parts_report(parts, part, SEVERITY_INFO, "needs-root",
                     "Build hwceil with that library, and run it as root.",
                     "could not read %s without root and %s, which this hwceil was built without",
                     unchecked.data, library);
    else if (unchecked.length)
        parts_report(parts, part, SEVERITY_INFO, "needs-root", "Run it again with --sudo.",
                     "could not read %s without root", unchecked.data);
}

/* `via` names the part in the evidence, when it is not the one that the finding is about. */
static void add_causes(const struct parts *parts, const struct part *part, const char *via,
                       json_t *finding)
{
    AUTO_FREE char *key = parts_key(part->kind, part->host, part->name);
    DOC_EACH(cause, doc_get(parts->causes, key))
        if (json_array_size(doc_get(finding, "evidence")) < MOST_CAUSES)
            findings_add_evidence(finding, "%s%s%s", via ? via : "", via ? ": " : "",
                                  json_string_value(cause));
}

static void add_nic_causes(const struct parts *parts, const struct part *nic, json_t *finding)
{
    add_causes(parts, nic, NULL, finding);
    DOC_EACH(record, doc_get(nic->machine, "nics")) {
        const char *name = doc_str(record, "name", NULL);
        const struct part *lower = parts_find(parts, PART_NIC, nic->host, name);
        if (lower && lower != nic && parts_nic_uses(parts, nic, name))
            add_causes(parts, lower, name, finding);
    }
}

static bool is_any(const char *code, const char *const *codes)
{
    for (; *codes; codes++)
        if (text_equal(code, *codes))
            return true;
    return false;
}

static void join(const struct parts *parts, json_t *finding)
{
    static const char *const of_drives[] = {"slow-drive", "write-cliff", "stalled", "io-error",
                                            NULL};
    static const char *const of_nics[] = {"slow-nic", "slow-link", "under-link-speed", "mtu", NULL};
    const char *code = doc_str(finding, "code", ""), *path = doc_str(finding, "path", NULL);
    const struct part *host = parts_find(parts, PART_HOST, doc_str(finding, "host", NULL), NULL);
    if (!host)
        return;
    part_identify(host, host->record, finding);
    const struct part *disk = path ? parts_find(parts, PART_DISK, host->host, path) : NULL;
    const char *interface = doc_str(finding, "interface", NULL);
    const struct part *nic = interface ? parts_find(parts, PART_NIC, host->host, interface)
                             : is_any(code, of_nics) ? parts_tested_nic(parts, host->host)
                                                     : NULL;
    if (disk)
        part_identify(disk, disk->drive, finding);
    if (nic)
        part_identify(nic, nic->record, finding);
    if (disk && is_any(code, of_drives))
        add_causes(parts, disk, NULL, finding);
    if (nic && is_any(code, of_nics))
        add_nic_causes(parts, nic, finding);
    if (text_equal(code, "controller")) /* a disk with no path stands for all of them */
        add_causes(parts, &(struct part){.kind = PART_DISK, .host = host->host}, NULL, finding);
    if (text_equal(code, "cpu-bound") || text_equal(code, "controller") ||
        text_equal(code, "slow-nic") || text_equal(code, "under-link-speed"))
        add_causes(parts, host, nic ? "the host" : NULL, finding);
}

void hardware_findings(json_t *doc)
{
    struct parts parts;
    parts_gather(doc, &parts);
    hardware_check_links(&parts);
    hardware_check_counters(&parts);
    hardware_check_drives(&parts);
    hardware_check_nics(&parts);
    hardware_check_alike(&parts);
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i].kind == PART_HOST)
            check_host(&parts, &parts.items[i]);
    DOC_EACH(finding, doc_get(doc, "findings"))
        join(&parts, finding);
    parts_free(&parts);
}
