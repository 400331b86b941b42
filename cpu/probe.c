#include "core/map.h"
#include "cpu/agent.h"
#include "cpu/cpu.h"
#include "measure/confirm.h"
#include "result/cpu_rate.h"
#include "result/peers.h"

#define RECORDS "cpu/messages.def"
#include "result/record_declare.h"
#define RECORDS "cpu/messages.def"
#include "result/record_define.h"

const struct opt_row cpu_options[] = {
    {.name = "duration",
     .type = OPT_DURATION,
     .fallback = "5s",
     .min = 0.1,
     .max = 86400,
     .help = "length of the whole test"},
    PROBE_DRY_RUN_ROW,
    {0},
};

static int check(struct job *job, struct error *err)
{
    (void)err;
    for (size_t host = 0; host < job->targets->count; host++)
        job_plan_item(job, cpu_probe.name, job_host_name(job, host), NULL)->action =
            "load every CPU and the memory; nothing is written";
    job_plan_seconds(job, job->options->run.duration);
    return 0;
}

/* `only` has the names of the hosts to measure, or is NULL for all. */
static void measure_hosts(struct job *job, const struct map *only)
{
    AUTO_STEP struct step step = step_new(job, cpu_probe.name, "cpu", job->options->run.duration);
    for (size_t host = 0; host < step.count; host++)
        if (job_host_alive(job, host) && (!only || map_get(only, job_host_name(job, host), NULL)))
            step_request(&step, host);
    job_run(job, &step);
    job_collect(job, &step, FINDING_RESOURCE_LIMIT);
    for (size_t host = 0; host < step.count; host++) {
        const struct cpu_reply *reply = step.calls[host].reply;
        if (!reply || !reply->node)
            continue;
        reply->node->host = arena_text(job_host_name(job, host));
        PUSH(job->result->cpu, reply->node);
    }
}

struct retest {
    const struct job *job;
    struct map suspects; /* their records, by host */
};

static bool choose_suspects(struct confirmation *round)
{
    struct retest *retest = round->context;
    double floor = peers_floor(&retest->job->options->report);
    cpu_compare_peers(&retest->job->result->cpu, floor);
    EACH(node, retest->job->result->cpu)
        if (peers_lags(&node->speed_peers, floor) || peers_lags(&node->memory_peers, floor))
            map_put(&retest->suspects, node->host, NULL, node);
    return map_count(&retest->suspects) > 0;
}

static void measure_suspects(struct confirmation *round)
{
    const struct retest *retest = round->context;
    measure_hosts(&round->side, &retest->suspects);
}

/* Nothing makes a CPU look faster than it is, so of the figures that are judged the better stay. */
static bool take_retest(struct confirmation *round)
{
    const struct retest *retest = round->context;
    EACH(again, round->side.result->cpu) {
        struct cpu_node *first = map_get(&retest->suspects, again->host, NULL);
        if (again->md5.error || again->memory.error)
            continue; /* it confirms nothing */
        if (cpu_rate(again, &first->md5) > cpu_rate(again, &again->md5))
            again->md5 = first->md5;
        if (first->memory_peers.rate > cpu_even_memory_rate(again)) {
            again->memory = first->memory;
            again->numa = first->numa;
        }
        *first = *again;
        first->retested = true;
    }
    return true;
}

static void measure(struct job *job)
{
    measure_hosts(job, NULL);
    struct retest retest = {.job = job};
    confirm_suspects(job, &(struct confirmation){.purpose = "again",
                                                 .rounds_left = 1,
                                                 .context = &retest,
                                                 .choose = choose_suspects,
                                                 .measure = measure_suspects,
                                                 .take = take_retest});
    map_free(&retest.suspects);
}

static int carry_out(struct agent *agent, void **state, const void *request, void *answer,
                     struct error *err)
{
    (void)state, (void)request, (void)err;
    struct cpu_reply *reply = answer;
    reply->node = cpu_agent_measure(agent);
    return 0;
}

const struct probe cpu_probe = {
    .name = "cpu",
    .request = cpu_request_type,
    .reply = cpu_reply_type,
    .check = check,
    .measure = measure,
    .step = carry_out,
};
