/* The chassis, the CPUs and the memory. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/inventory/scan.h"

#define CPU_DIR "/sys/devices/system/cpu"
#define EDAC_DIR "/sys/devices/system/edac/mc"

/* The entries named `prefix` and a number, as whole paths. */
static void list_numbered(const struct scan *scan, const char *dir, const char *prefix,
                          struct strlist *paths)
{
    AUTO_STRLIST struct strlist names = {0};
    sysfs_list(scan->root, dir, "", prefix, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);
        if (isdigit((unsigned char)names.items[i][strlen(prefix)]))
            strlist_add(paths, path);
    }
}

static bool is_placeholder(const char *text)
{
    static const char *const placeholders[] = {
        "To be filled by O.E.M.", "Default string", "Not Specified", "System Serial Number",
        "Not Applicable",         "0123456789",     "None",          "N/A"};
    for (size_t i = 0; i < COUNT_OF(placeholders); i++)
        if (strcasecmp(text, placeholders[i]) == 0)
            return true;
    return false;
}

static void set_from_dmi(const struct scan *scan, json_t *chassis, const char *key, const char *dir,
                         const char *name)
{
    AUTO_FREE char *text = sysfs_text(scan->root, dir, name);
    if (text && !is_placeholder(text) && !doc_get(chassis, key))
        doc_set_str(chassis, key, text);
}

static void read_chassis(const struct scan *scan)
{
    AUTO_FREE char *dmi = sysfs_resolve(scan->root, "/sys/class/dmi", "id");
    if (!dmi)
        dmi = sysfs_resolve(scan->root, "/sys/devices/virtual/dmi", "id");
    json_t *chassis = json_object();
    set_from_dmi(scan, chassis, "vendor", dmi, "sys_vendor");
    set_from_dmi(scan, chassis, "model", dmi, "product_name");
    set_from_dmi(scan, chassis, "serial", dmi, "product_serial");
    set_from_dmi(scan, chassis, "serial", dmi, "chassis_serial");
    set_from_dmi(scan, chassis, "bios", dmi, "bios_version");
    AUTO_TEXT struct text serial = {0};
    if (sysfs_read(scan->root, dmi, "product_serial", &serial) == -EACCES)
        scan_needs_root(scan, "the chassis serial number");
    scan_set_filled(scan->record, "chassis", chassis);
}

/* Only x86 has the `hypervisor` flag, so elsewhere the firmware's names have to tell. */
static bool is_virtual_machine(const struct scan *scan, const char *cpuinfo)
{
    AUTO_FREE char *flags = sysfs_field(cpuinfo, "flags");
    if (flags)
        return strstr(flags, "hypervisor") != NULL;
    const json_t *chassis = doc_get(scan->record, "chassis");
    const char *vendor = doc_str(chassis, "vendor", ""), *model = doc_str(chassis, "model", "");
    return text_equal(vendor, "QEMU") || strstr(model, "Virtual") || strstr(model, "VMware") ||
           text_equal(model, "Google Compute Engine") || text_starts(model, "OpenStack") ||
           (text_equal(vendor, "Amazon EC2") && !strstr(model, "metal"));
}

/* One CPU that is held back is enough to matter, so its governor wins over `performance`. */
static void read_governor(const struct scan *scan, const char *dir, json_t *cpu)
{
    if (!text_equal(doc_str(cpu, "governor", "performance"), "performance"))
        return;
    scan_text(scan, cpu, "governor", dir, "scaling_governor");
    scan_text(scan, cpu, "frequency_driver", dir, "scaling_driver");
}

static void read_cores(const struct scan *scan, json_t *cpu)
{
    AUTO_STRLIST struct strlist cores = {0};
    AUTO_STRLIST struct strlist packages = {0};
    list_numbered(scan, CPU_DIR, "cpu", &cores);
    int64_t online = 0;
    for (size_t i = 0; i < cores.count; i++) {
        const char *dir = cores.items[i];
        if (sysfs_int(scan->root, dir, "online", 1) == 0)
            continue;
        online++;
        AUTO_FREE char *frequency = sysfs_resolve(scan->root, dir, "cpufreq");
        read_governor(scan, frequency, cpu);
        scan_add_counter(scan->record, "cpu_throttles",
                         sysfs_int(scan->root, dir, "thermal_throttle/core_throttle_count", -1));
        AUTO_FREE char *package = sysfs_text(scan->root, dir, "topology/physical_package_id");
        if (!package || strlist_has(&packages, package))
            continue;
        strlist_add(&packages, package);
        scan_add_counter(scan->record, "cpu_throttles",
                         sysfs_int(scan->root, dir, "thermal_throttle/package_throttle_count", -1));
    }
    if (!doc_get(cpu, "governor"))
        read_governor(scan, CPU_DIR "/cpufreq/policy0", cpu);
    if (online)
        doc_set_int(cpu, "count", online);
    if (packages.count)
        doc_set_uint(cpu, "sockets", packages.count);
}

static void read_cpu(const struct scan *scan)
{
    AUTO_TEXT struct text cpuinfo = {0};
    sysfs_read(scan->root, "/proc", "cpuinfo", &cpuinfo);
    AUTO_FREE char *model = sysfs_field(cpuinfo.data, "model name");
    json_t *cpu = json_object();
    doc_set_str(cpu, "model", model);
    read_cores(scan, cpu);
    scan_set_filled(scan->record, "cpu", cpu);
    if (is_virtual_machine(scan, cpuinfo.data))
        doc_set_bool(scan->record, "virtual_machine", true);
}

static void read_memory(const struct scan *scan)
{
    AUTO_TEXT struct text meminfo = {0};
    sysfs_read(scan->root, "/proc", "meminfo", &meminfo);
    AUTO_FREE char *total = sysfs_field(meminfo.data, "MemTotal");
    long long kibibytes = total ? strtoll(total, NULL, 10) : 0;
    if (kibibytes > 0 && kibibytes < INT64_MAX / 1024)
        doc_set_int(scan->record, "memory_bytes", kibibytes * 1024);

    AUTO_STRLIST struct strlist nodes = {0};
    list_numbered(scan, "/sys/devices/system/node", "node", &nodes);
    if (nodes.count)
        doc_set_uint(scan->record, "numa_nodes", nodes.count);

    AUTO_STRLIST struct strlist controllers = {0};
    list_numbered(scan, EDAC_DIR, "mc", &controllers);
    for (size_t i = 0; i < controllers.count; i++) {
        scan_add_counter(scan->record, "memory_corrected_errors",
                         sysfs_int(scan->root, controllers.items[i], "ce_count", -1));
        scan_add_counter(scan->record, "memory_uncorrected_errors",
                         sysfs_int(scan->root, controllers.items[i], "ue_count", -1));
    }
}

static void read_system(const struct scan *scan)
{
    scan_text(scan, scan->record, "kernel", "/proc/sys/kernel", "osrelease");
    AUTO_FREE char *version = sysfs_text(scan->root, "/proc", "version");
    AUTO_FREE char *release = sysfs_field(version, "Linux version");
    if (release && !doc_get(scan->record, "kernel"))
        doc_set_format(scan->record, "kernel", "%.*s", (int)strcspn(release, " "), release);

    AUTO_TEXT struct text os = {0};
    sysfs_read(scan->root, "/etc", "os-release", &os);
    AUTO_FREE char *quoted = sysfs_field(os.data, "PRETTY_NAME");
    const char *name = quoted ? quoted + strspn(quoted, "\"'") : NULL;
    if (name)
        doc_set_format(scan->record, "os", "%.*s", (int)strcspn(name, "\"'"), name);
}

void scan_machine(const struct scan *scan)
{
    read_system(scan);
    read_chassis(scan);
    read_cpu(scan);
    read_memory(scan);
}
