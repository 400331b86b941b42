#include "report/judge/hardware/hardware.h"

#include "report/judge/hardware/checks.h"

#define MOST_CAUSES 8 /* lines of evidence; more would bury the finding */

/* Under these drivers the CPU picks its own frequency, and `powersave` still lets it rise. */
static bool scales_itself(const char *driver)
{
    return text_equal(driver, "intel_pstate") || text_equal(driver, "amd-pstate-epp") ||
           text_equal(driver, "amd_pstate_epp");
}

static void check_governor(const struct part *host, const struct inventory_cpu *cpu)
{
    if (!cpu->governor || text_equal(cpu->governor, "performance"))
        return;
    struct finding *finding = part_report(host, FINDING_CPU_GOVERNOR,
                                          "its CPU governor is %s, not performance", cpu->governor);
    if (text_equal(cpu->governor, "powersave") && !scales_itself(cpu->frequency_driver))
        finding_add_evidence(part_add_cause(host, finding),
                             "powersave holds these CPUs at their lowest frequency");
    else
        finding->severity = SEVERITY_INFO;
}

static void check_unread(const struct part *host, const struct inventory_host *machine)
{
    AUTO_TEXT struct text unread = {0};
    EACH(item, machine->unchecked)
        if (!texts_have(&machine->unavailable, item))
            text_printf(&unread, "%s%s", unread.length ? " or " : "", item);
    if (unread.length && machine->built_without)
        part_report(host, FINDING_NEEDS_ROOT,
                    "could not read %s without root and %s, which this hwceil was built without",
                    unread.data, machine->built_without)
            ->remedy = "Build hwceil with that library, and run it as root.";
    else if (unread.length)
        part_report(host, FINDING_NEEDS_ROOT, "could not read %s without root", unread.data);
}

static bool shows_hardware(const struct inventory_host *machine)
{
    EACH(drive, machine->drives)
        if (drive->device)
            return true;
    return machine->nics.count > 0;
}

static void check_unavailable(const struct part *host, const struct inventory_host *machine)
{
    if (machine->sysroot && !shows_hardware(machine)) {
        struct finding *finding =
            part_report(host, FINDING_UNCHECKED,
                        "the copy shows no disk and no interface, so none was checked");
        finding->severity = SEVERITY_WARN;
        finding->remedy = "Give --sysroot the folder that has the copy's sys and proc in it.";
        return;
    }
    AUTO_TEXT struct text list = {0};
    EACH(item, machine->unavailable)
        text_printf(&list, "%s%s", item_index ? ", " : "", item);
    if (list.length)
        part_report(host, FINDING_UNCHECKED, "could not check %s", list.data);
}

/* `via` names the part in the evidence, when it is not the one that the finding is about. */
static void add_causes(struct finding *finding, const struct texts *causes, const char *via)
{
    EACH(cause, *causes)
        if (finding->evidence.count < MOST_CAUSES)
            finding_add_evidence(finding, "%s%s%s", via ? via : "", via ? ": " : "", cause);
}

static void add_nic_causes(struct finding *finding, const struct part *nic)
{
    add_causes(finding, &nic->causes, NULL);
    EACH(record, nic->machine->nics) {
        const struct part *lower = part_sibling(nic, PART_NIC, record->name);
        if (lower && lower != nic && part_nic_uses(nic, lower->name))
            add_causes(finding, &lower->causes, lower->name);
    }
}

/* Gives a finding its part's identity and, if it says that the part is slow, the likely causes. */
static void join(const struct part *host, struct finding *finding)
{
    bool slow_drive = finding_is(finding, FINDING_SLOW_DRIVE) ||
                      finding_is(finding, FINDING_WRITE_CLIFF) ||
                      finding_is(finding, FINDING_BELOW_CLASS) ||
                      finding_is(finding, FINDING_STALLED) || finding_is(finding, FINDING_IO_ERROR);
    bool slow_nic =
        finding_is(finding, FINDING_SLOW_NIC) || finding_is(finding, FINDING_UNDER_LINK_SPEED);
    bool slow_network =
        slow_nic || finding_is(finding, FINDING_SLOW_LINK) || finding_is(finding, FINDING_MTU);
    bool controller = finding_is(finding, FINDING_CONTROLLER);
    const struct part *disk = part_sibling(host, PART_DISK, finding->path);
    const struct part *nic = part_sibling(host, PART_NIC, finding->interface);
    if (slow_network && !finding->interface)
        nic = part_tested_nic(host, finding_network(finding));

    part_identify(host, finding);
    if (disk) {
        struct part drive = part_whole_drive(disk);
        part_identify(&drive, finding);
    }
    if (nic)
        part_identify(nic, finding);
    if (disk && slow_drive)
        add_causes(finding, &disk->causes, NULL);
    if (nic && slow_network)
        add_nic_causes(finding, nic);
    if (controller)
        add_causes(finding, &host->shared_causes, NULL);
    bool slow_host =
        finding_is(finding, FINDING_SLOW_CPU) || finding_is(finding, FINDING_SLOW_MEMORY);
    if (controller || slow_nic || slow_host || finding_is(finding, FINDING_CPU_BOUND))
        add_causes(finding, &host->causes, nic ? "the host" : NULL);
}

void hardware_findings(struct result *result)
{
    struct part_index index;
    part_index_build(&index, result);
    hardware_check_links(&index);
    hardware_check_error_counters(&index);
    hardware_check_drives(&index);
    hardware_check_class(&index);
    hardware_check_nics(&index);
    hardware_check_drift(&index);
    EACH(part, index.parts) {
        if (part->kind != PART_HOST)
            continue;
        check_governor(part, &part->machine->cpu);
        check_unread(part, part->machine);
        check_unavailable(part, part->machine);
    }
    EACH(finding, result->findings) {
        const struct part *host = map_get(&index.by_name[PART_HOST], finding->host, NULL);
        if (host)
            join(host, finding);
    }
    part_index_free(&index);
}
