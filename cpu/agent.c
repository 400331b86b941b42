#include "cpu/agent.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

#include "cpu/crew.h"
#include "host/inventory/inventory.h"
#include "host/sysfs.h"

#define WINDOWS 6

static void describe(struct cpu_node *node)
{
    inventory_read_cpu(NULL, &node->cpu, &(struct host_counters){0});
    node->usable_cpus = placement_core_count();
    if (node->cpu.quota_cpus > 0)
        node->usable_cpus = fmin(node->usable_cpus, node->cpu.quota_cpus);
    node->threads = (uint64_t)ceil(node->usable_cpus);
    const char *flags = sysfs_keyed(NULL, "/proc", "cpuinfo", "flags");
    node->gfni = flags && strstr(flags, "gfni");
}

/* Two sockets for each of 512 CPUs are past the usual soft limit. */
static void allow_many_sockets(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static struct figure measure(struct agent *agent, struct crew_plan plan, const struct work *work)
{
    plan.work = work;
    return crew_measure(agent, &plan, NULL);
}

static void measure_memory(struct agent *agent, struct crew_plan plan, struct cpu_node *node)
{
    struct error no_room;
    plan.work = &work_memory;
    if (work_memory_bytes(plan.threads, &plan.buffer_bytes, &no_room) < 0)
        node->memory.error = arena_text(no_room.text);
    else
        node->memory = crew_measure(agent, &plan, &node->numa);
}

/* Over all those windows, since a quota can give one short window much more than the next. */
static double obtained_cpus(const struct cpu_node *node)
{
    const struct figure *on_all[] = {&node->md5, &node->reed_solomon, &node->aes_gcm, &node->tcp,
                                     &node->memory};
    double cpu_seconds = 0, seconds = 0;
    for (size_t i = 0; i < COUNT_OF(on_all); i++) {
        cpu_seconds += on_all[i]->cpu_seconds;
        seconds += on_all[i]->seconds;
    }
    return seconds > 0 ? cpu_seconds / seconds : 0;
}

struct cpu_node *cpu_agent_measure(struct agent *agent)
{
    struct cpu_node *node = ARENA_NEW(struct cpu_node);
    node->host = arena_text(agent->host);
    describe(node);
    allow_many_sockets();
    struct crew_plan plan = {.threads = 1,
                             .buffer_bytes = WORK_STEP_BYTES,
                             .seconds = agent->options->run.duration / WINDOWS};
    /* First, while the CPU is cool enough for its highest clock. */
    node->md5_one_stream = measure(agent, plan, &work_md5);

    plan.threads = (unsigned)node->threads;
    node->md5 = measure(agent, plan, &work_md5);
    if (work_reed_solomon)
        node->reed_solomon = measure(agent, plan, work_reed_solomon);
    else
        node->built_without = "ISA-L";
    node->aes_gcm = measure(agent, plan, &work_aes_gcm);
    node->tcp = measure(agent, plan, &work_tcp);
    measure_memory(agent, plan, node);
    node->obtained_cpus = obtained_cpus(node);
    return node;
}
