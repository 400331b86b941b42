#include "host/cgroup.h"

#include <stdlib.h>
#include <string.h>

#include "host/sysfs.h"

/* Stopped for the whole of fewer periods, a load would still lose less than a finding takes. */
#define THROTTLED_SHARE 0.1

/* A container may see only the top of the way to its cgroup, so every folder on it is listed. */
static void add_with_parents(struct strlist *folders, const char *mount, char *group)
{
    for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
        *cut = '\0';
        AUTO_FREE char *folder = xasprintf("/sys/fs/cgroup/%s%s", mount, group);
        strlist_add(folders, folder);
    }
}

static bool list_has(char *names, const char *name)
{
    while (names)
        if (text_equal(strsep(&names, ","), name))
            return true;
    return false;
}

static void folders_of(pid_t pid, const char *controller, struct strlist *folders)
{
    AUTO_FREE char *process = pid ? xasprintf("/proc/%d", pid) : xstrdup("/proc/self");
    AUTO_TEXT struct text text = {0};
    AUTO_STRLIST struct strlist lines = {0};
    sysfs_read(NULL, process, "cgroup", &text);
    strlist_split(&lines, text_string(&text), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *group = lines.items[i]; /* "4:cpu,cpuacct:/a/b", or in v2 "0::/a/b" */
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (group && !*controllers)
            add_with_parents(folders, ".", group);
        else if (group && list_has(controllers, controller))
            add_with_parents(folders, controller, group);
    }
}

void cgroup_folders(const char *controller, struct strlist *folders)
{
    folders_of(0, controller, folders);
}

uint64_t cgroup_limit(const char *controller, const char *v1_file, const char *v2_file)
{
    AUTO_STRLIST struct strlist folders = {0};
    cgroup_folders(controller, &folders);
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < folders.count; i++) {
        int64_t v1 = sysfs_count(NULL, folders.items[i], v1_file);
        int64_t limit = sysfs_int(NULL, folders.items[i], v2_file, v1);
        if (limit >= 0 && (uint64_t)limit < least)
            least = (uint64_t)limit;
    }
    return least;
}

/* Not above zero where there is none. v2's cpu.max is "QUOTA PERIOD" or "max PERIOD". */
static double quota_in(const char *folder)
{
    AUTO_FREE char *both = sysfs_text(NULL, folder, "cpu.max");
    double quota, period;
    if (both) {
        char *rest;
        quota = strtod(both, &rest);
        period = strtod(rest, NULL);
    } else {
        quota = (double)sysfs_count(NULL, folder, "cpu.cfs_quota_us");
        period = (double)sysfs_count(NULL, folder, "cpu.cfs_period_us");
    }
    return period > 0 ? quota / period : 0;
}

double cgroup_cpu_quota_of(pid_t pid)
{
    AUTO_STRLIST struct strlist folders = {0};
    folders_of(pid, "cpu", &folders);
    double least = 0;
    for (size_t i = 0; i < folders.count; i++) {
        double quota = quota_in(folders.items[i]);
        if (quota > 0 && (least <= 0 || quota < least))
            least = quota;
    }
    return least;
}

static uint64_t count_in(const struct text *lines, const char *label)
{
    const char *at = strstr(text_string(lines), label);
    return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

struct cpu_periods cgroup_cpu_periods_of(pid_t pid)
{
    AUTO_STRLIST struct strlist folders = {0};
    folders_of(pid, "cpu", &folders);
    struct cpu_periods periods = {0};
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_TEXT struct text lines = {0};
        sysfs_read(NULL, folders.items[i], "cpu.stat", &lines);
        periods.all += count_in(&lines, "nr_periods ");
        periods.throttled += count_in(&lines, "nr_throttled ");
    }
    return periods;
}

bool cgroup_was_throttled(struct cpu_periods before, struct cpu_periods after)
{
    return after.throttled > before.throttled &&
           (double)(after.throttled - before.throttled) >=
               THROTTLED_SHARE * (double)(after.all - before.all);
}

uint64_t cgroup_memory_bytes(void)
{
    return cgroup_limit("memory", "memory.limit_in_bytes", "memory.max");
}
