#include "tests/unit/simulation.h"

#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/random.h"
#include "drive/agent/figures.h"
#include "jbod/alone.h"
#include "jbod/total.h"
#include "report/report.h"
#include "tests/unit/unit.h"

#define BLOCK_BYTES (4 << 20)
#define NOISE_SECONDS 0.25
#define BETWEEN_LOADS_SECONDS 1.0

struct sim_lane {
    const struct sim_drive *drive;
    double blocks, noise_factor, noise_until, paused_until;
    double true_blocks, true_seconds; /* without noise or pauses, while the window is open */
    uint64_t edge_ns;                 /* its last completion before the window */
};

struct simulation simulation_new(size_t nodes, size_t drives_per_node, double rate)
{
    struct simulation sim = {.nodes = nodes, .drives_per_node = drives_per_node};
    sim.drives = arena_alloc(nodes * drives_per_node * sizeof *sim.drives);
    for (size_t i = 0; i < nodes * drives_per_node; i++)
        sim.drives[i].rate = rate;
    return sim;
}

static double gaussian(uint64_t *seed)
{
    double radius = sqrt(-2 * log(1 - random_unit(seed)));
    return radius * cos(2 * M_PI * random_unit(seed));
}

static double true_rate(const struct simulation *sim, const struct sim_drive *drive,
                        const struct window *window, bool write)
{
    double rate = window->count > 1 && drive->beside_rate > 0 ? drive->beside_rate : drive->rate;
    if (write && drive->cliff_after > 0 &&
        clock_seconds(window->now_ns - window->start_ns) >= drive->cliff_after)
        rate = drive->cliff_rate;
    if (sim->controller_rate > 0)
        rate = fmin(rate, sim->controller_rate / (double)window->count);
    if (drive->drift > 0)
        rate *= 1 + drive->drift * sin(2 * M_PI *
                                       (drive->drift_phase +
                                        clock_seconds(window->now_ns) / drive->drift_seconds));
    return rate;
}

static bool is_paused(struct simulation *sim, struct sim_lane *lane, double now, double step)
{
    const struct sim_drive *drive = lane->drive;
    if (random_unit(&sim->seed) < drive->chance_pauses * step)
        lane->paused_until = now + 0.5 + 2.5 * random_unit(&sim->seed);
    double since = now - drive->pause_at;
    if (drive->pause_every > 0)
        since = fmod(since + drive->pause_every, drive->pause_every);
    return now < lane->paused_until || (since >= 0 && since < drive->pause_seconds);
}

static void advance(struct simulation *sim, struct sim_lane *lane, const struct window *window,
                    struct window_part *part, bool write)
{
    uint64_t next_ns = window_next_ns(window);
    double now = clock_seconds(window->now_ns), step = clock_seconds(next_ns - window->now_ns);
    double speed = true_rate(sim, lane->drive, window, write) / BLOCK_BYTES;
    if (window->phase == WINDOW_OPEN) {
        lane->true_blocks += speed * step;
        lane->true_seconds += step;
    }
    if (now >= lane->noise_until) {
        lane->noise_factor = 1 + lane->drive->noise * gaussian(&sim->seed);
        lane->noise_until += NOISE_SECONDS;
    }
    speed *= lane->noise_factor;
    if (!is_paused(sim, lane, now, step))
        lane->blocks += speed * step;
    uint64_t bytes = (uint64_t)lane->blocks * BLOCK_BYTES;
    if (bytes > part->bytes)
        part->completed_ns = part->moved_ns = next_ns - clock_ns(fmod(lane->blocks, 1) / speed);
    part->bytes = bytes;
    uint64_t phase_ns = window->phase == WINDOW_CLOSING ? window->closed_ns : window->opened_ns;
    part->lagging = part->completed_ns <= phase_ns;
    if (window->phase == WINDOW_RAMP)
        lane->edge_ns = part->completed_ns;
}

static void take_result(struct pass *pass, const struct sim_lane *lane,
                        const struct window_part *part, struct load_result *result)
{
    result->windowed = true;
    result->operations = result->all_operations = part->window_bytes / BLOCK_BYTES;
    result->seconds = clock_seconds(part->completed_ns - lane->edge_ns);
    result->series = part->series;
    for (uint64_t i = 0; lane->drive->tail_seconds > 0 && i < result->operations; i++)
        hist_add(&result->latency, clock_ns(i % 50 ? 0.01 : lane->drive->tail_seconds));
    *APPEND(pass->drives) = (struct pass_drive){
        .result = result, .cpu_bound = lane->drive->cpu_bound, .contended = lane->drive->contended};
}

static void take_figure(struct simulation *sim, const struct pass *pass,
                        const struct sim_lane *lane, struct pass_drive *drive)
{
    drive->figure = figures_drive(pass, drive);
    double low = drive->figure.low_bytes_per_second, high = drive->figure.high_bytes_per_second;
    double truth = lane->true_blocks * BLOCK_BYTES / lane->true_seconds;
    sim->figures++;
    sim->held += low <= truth && truth <= high;
    sim->held_mean += low <= lane->drive->rate && lane->drive->rate <= high;
}

/* Returns when it ended. */
static double load_node(struct simulation *sim, const struct job *job, size_t host,
                        struct jbod_node *node, enum io io)
{
    static const struct drive_style style = {.block_bytes = BLOCK_BYTES, .total = jbod_total};
    static const struct drive_set none_failed;
    AUTO_PASS struct pass pass = {.set = &none_failed, .plan.write = io == IO_WRITE};
    struct error err;
    CU_ASSERT_FATAL(drive_settings_read(&style, job->options, &pass.plan.settings, &err) == 0);
    size_t count = node->drives.count;
    AUTO_FREE struct sim_lane *lanes = xcalloc(count, sizeof *lanes);
    pass.results = xcalloc(count, sizeof *pass.results);
    EACH(record, node->drives) {
        size_t number = strtoul(record->path + 2, NULL, 10);
        lanes[record_index].drive = &sim->drives[host * sim->drives_per_node + number - 1];
        lanes[record_index].noise_until = sim->seconds - NOISE_SECONDS / 10;
    }
    struct window window;
    struct window_plan plan = load_window_plan(&pass.plan.settings);
    window_start(&window, &plan, count, clock_ns(sim->seconds));
    while (window.phase < WINDOW_DRAINING) {
        for (size_t i = 0; i < count; i++)
            advance(sim, &lanes[i], &window, &window.parts[i], pass.plan.write);
        window_step(&window, window_next_ns(&window));
    }
    for (size_t i = 0; i < count; i++)
        take_result(&pass, &lanes[i], &window.parts[i], &pass.results[i]);
    EACH(drive, pass.drives) {
        take_figure(sim, &pass, &lanes[drive_index], drive);
        node->drives.items[drive_index]->io[io] = drive->figure;
    }
    node->io[io] = jbod_total(&pass);
    window_free(&window);
    return clock_seconds(window.now_ns);
}

static void measure(struct job *job)
{
    struct simulation *sim = job->context;
    for (size_t host = 0; host < job->targets->count; host++) {
        const struct target_host *target = &job->targets->hosts[host];
        if (!target->paths.count)
            continue;
        struct jbod_node *node = APPEND(job->result->jbod);
        node->host = arena_text(target->name);
        for (size_t i = 0; i < target->paths.count; i++)
            *APPEND(node->drives) =
                (struct jbod_drive){.path = arena_text(target->paths.items[i]), .streams = 4};
    }
    for (enum io io = 0; io < IO_COUNT; io++) {
        double end = 0;
        EACH(node, job->result->jbod)
            end = fmax(end, load_node(sim, job, targets_find(job->targets, node->host), node, io));
        sim->seconds = end + BETWEEN_LOADS_SECONDS;
    }
}

static bool never(const struct fleet *fleet)
{
    (void)fleet;
    return false;
}

struct result *simulation_run(struct simulation *sim)
{
    static const struct probe probe = {.name = "jbod", .measure = measure};
    static const struct probe *const probes[] = {&probe, NULL};
    AUTO_TARGETS struct targets targets = {0};
    AUTO_STRLIST struct strlist words = {0};
    struct error err;
    strlist_add(&words, arena_printf("/d{1...%zu}", sim->drives_per_node));
    const char *hosts = sim->nodes > 1 ? arena_printf("n{1...%zu}", sim->nodes) : "n1";
    CU_ASSERT_FATAL(targets_parse(hosts, &words, &targets, &err) == 0);
    struct options options = {.run = {.duration = sim->duration, .early_stop = sim->duration <= 0}};
    struct job job = {.options = &options,
                      .targets = &targets,
                      .result = result_new("qualify"),
                      .fleet = &(struct fleet){.interrupted = never},
                      .probes = probes,
                      .context = sim};
    measure(&job);
    jbod_confirm(&job, report_standings);
    CU_ASSERT_FATAL(report_analyse(job.result, &options, &err) == 0);
    return job.result;
}
