#include "host/cpu_ticks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/sysfs.h"

/* Of a CPU's line in /proc/stat. The later ones are guests, which count as users too. */
enum { COLUMN_IDLE = 3, COLUMN_IOWAIT, COLUMNS = 8 };

struct cpu_ticks cpu_ticks_read(const cpu_set_t *cpus)
{
    struct cpu_ticks sums = {0};
    AUTO_TEXT struct text text = {0};
    sysfs_read(NULL, "/proc", "stat", &text);
    for (char *at = (char *)text_string(&text); (at = strstr(at, "\ncpu"));) {
        size_t cpu = strtoul(at + strlen("\ncpu"), &at, 10);
        for (size_t column = 0; column < COLUMNS && CPU_ISSET(cpu, cpus); column++) {
            double ticks = strtod(at, &at);
            sums.all += ticks;
            if (column == COLUMN_IDLE || column == COLUMN_IOWAIT)
                sums.idle += ticks;
        }
    }
    return sums;
}

double cpu_ticks_busy_share(struct cpu_ticks from, struct cpu_ticks to)
{
    /* The kernel's count of iowait can fall. */
    double all = to.all - from.all, idle = fmax(0, to.idle - from.idle);
    return all > 0 ? fmax(0, 1 - idle / all) : 0;
}
