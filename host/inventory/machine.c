/* The chassis, the CPUs and the memory. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/cgroup.h"
#include "host/inventory/inventory.h"
#include "host/inventory/reader.h"
#include "host/placement.h"

#define CPU_DIR "/sys/devices/system/cpu"
#define NODE_DIR "/sys/devices/system/node"

/* The entries named `prefix` and a number, as whole paths. */
static struct texts list_numbered(const char *root, const char *dir, const char *prefix)
{
    struct texts names = sysfs_names(root, dir, prefix), paths = {0};
    EACH(name, names)
        if (isdigit((unsigned char)name[strlen(prefix)]))
            PUSH(paths, arena_printf("%s/%s", dir, name));
    return paths;
}

static const char *read_dmi(const char *root, const char *dir, const char *name)
{
    static const char *const placeholders[] = {
        "To be filled by O.E.M.", "Default string", "Not Specified", "System Serial Number",
        "Not Applicable",         "0123456789",     "None",          "N/A"};
    const char *text = sysfs_line(root, dir, name);
    for (size_t i = 0; text && i < COUNT_OF(placeholders); i++)
        if (strcasecmp(text, placeholders[i]) == 0)
            return NULL;
    return text;
}

static void read_chassis(const struct reader *reader, struct chassis *chassis)
{
    const char *dmi = sysfs_path(reader->root, "/sys/class/dmi", "id");
    if (!dmi)
        dmi = "/sys/devices/virtual/dmi/id";
    chassis->vendor = read_dmi(reader->root, dmi, "sys_vendor");
    chassis->model = read_dmi(reader->root, dmi, "product_name");
    chassis->bios = read_dmi(reader->root, dmi, "bios_version");
    chassis->serial = read_dmi(reader->root, dmi, "product_serial");
    if (!chassis->serial)
        chassis->serial = read_dmi(reader->root, dmi, "chassis_serial");
    AUTO_TEXT struct text serial = {0};
    if (sysfs_read(reader->root, dmi, "product_serial", &serial) == -EACCES)
        note_needs_root(reader, "the chassis serial number");
}

/* Only x86 has the `hypervisor` flag, so elsewhere the firmware's names have to tell. */
static bool is_virtual_machine(const char *root, const struct chassis *chassis)
{
    const char *flags = sysfs_keyed(root, "/proc", "cpuinfo", "flags");
    if (flags)
        return strstr(flags, "hypervisor") != NULL;
    const char *model = chassis->model ? chassis->model : "";
    return text_equal(chassis->vendor, "QEMU") || strstr(model, "Virtual") ||
           strstr(model, "VMware") || text_equal(model, "Google Compute Engine") ||
           text_starts(model, "OpenStack") ||
           (text_equal(chassis->vendor, "Amazon EC2") && !strstr(model, "metal"));
}

/* One CPU that is held back is enough to matter, so its governor wins over `performance`. */
static void read_governor(const char *root, const char *dir, struct inventory_cpu *cpu)
{
    if (cpu->governor && !text_equal(cpu->governor, "performance"))
        return;
    const char *governor = sysfs_line(root, dir, "scaling_governor");
    const char *driver = sysfs_line(root, dir, "scaling_driver");
    cpu->governor = governor ? governor : cpu->governor;
    cpu->frequency_driver = driver ? driver : cpu->frequency_driver;
}

/* The "MemTotal:" of /proc/meminfo, or of a NUMA node's own, or 0. */
static double total_memory_bytes(const char *root, const char *dir)
{
    AUTO_TEXT struct text lines = {0};
    sysfs_read(root, dir, "meminfo", &lines);
    const char *total = strstr(text_string(&lines), "MemTotal:");
    long long kibibytes = total ? strtoll(total + strlen("MemTotal:"), NULL, 10) : 0;
    return kibibytes > 0 && kibibytes < INT64_MAX / 1024 ? (double)kibibytes * 1024 : 0;
}

/* A node without CPUs is a memory card, whose size says nothing of the modules. */
static void read_numa_memory(const char *root, struct inventory_cpu *cpu)
{
    struct texts nodes = list_numbered(root, NODE_DIR, "node");
    EACH(dir, nodes)
        if (nodes.count > 1 && sysfs_line(root, dir, "cpulist") &&
            sysfs_exists(root, dir, "meminfo"))
            numbers_add(&cpu->numa_memory_bytes, total_memory_bytes(root, dir));
}

static void read_cpu_limits(struct inventory_cpu *cpu)
{
    if (placement_core_count() < cpu->count)
        cpu->allowed = placement_core_count();
    cpu->quota_cpus = cgroup_cpu_quota();
}

void inventory_read_cpu(const char *root, struct inventory_cpu *cpu, struct host_counters *counters)
{
    cpu->model = sysfs_keyed(root, "/proc", "cpuinfo", "model name");
    struct texts cores = list_numbered(root, CPU_DIR, "cpu");
    AUTO_MAP struct map packages = {0};
    EACH(dir, cores) {
        if (sysfs_count(root, dir, "online") == 0)
            continue;
        cpu->count++;
        read_governor(root, sysfs_path(root, dir, "cpufreq"), cpu);
        ADD_KNOWN(counters, cpu_throttles,
                  sysfs_count(root, dir, "thermal_throttle/core_throttle_count"));
        const char *package = sysfs_line(root, dir, "topology/physical_package_id");
        /* A POWER guest may not be told its chip, and then has -1. */
        if (package && package[0] != '-' && map_add(&packages, package, NULL))
            ADD_KNOWN(counters, cpu_throttles,
                      sysfs_count(root, dir, "thermal_throttle/package_throttle_count"));
    }
    cpu->sockets = map_count(&packages);
    if (!cpu->governor)
        read_governor(root, CPU_DIR "/cpufreq/policy0", cpu);
    read_numa_memory(root, cpu);
    if (sysfs_is_live(root))
        read_cpu_limits(cpu);
}

static void read_memory(const char *root, struct inventory_host *host)
{
    host->memory_bytes = total_memory_bytes(root, "/proc");
    host->numa_nodes = list_numbered(root, NODE_DIR, "node").count;
    struct texts controllers = list_numbered(root, "/sys/devices/system/edac/mc", "mc");
    EACH(dir, controllers) {
        ADD_KNOWN(&host->counters, memory_corrected_errors, sysfs_count(root, dir, "ce_count"));
        ADD_KNOWN(&host->counters, memory_uncorrected_errors, sysfs_count(root, dir, "ue_count"));
    }
}

void read_machine(const struct reader *reader)
{
    struct inventory_host *host = reader->host;
    host->kernel = sysfs_line(reader->root, "/proc/sys/kernel", "osrelease");
    if (!host->kernel)
        host->kernel =
            text_before(sysfs_keyed(reader->root, "/proc", "version", "Linux version"), " ");
    const char *quoted = sysfs_keyed(reader->root, "/etc", "os-release", "PRETTY_NAME");
    if (quoted)
        host->os = text_before(quoted + strspn(quoted, "\"'"), "\"'");
    read_chassis(reader, &host->chassis);
    inventory_read_cpu(reader->root, &host->cpu, &host->counters);
    host->virtual_machine = is_virtual_machine(reader->root, &host->chassis);
    read_memory(reader->root, host);
}
