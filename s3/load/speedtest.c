#include "s3/load/speedtest.h"

#include <sys/param.h>

#include "s3/load/result.h"

#define LEAST_GAIN 1.03 /* of doubling, to go on */

static double rate_of(const struct s3_phase *phase)
{
    if (!phase->tally || phase->seconds <= 0)
        return 0;
    struct s3_sums total = s3_tally_total(phase->tally, (enum s3_op)phase->workload);
    return (total.bytes > 0 ? total.bytes : total.objects) / phase->seconds;
}

/* False if not even the first round was clean. */
static bool find_peak(struct s3_run *run, enum s3_op op)
{
    AUTO_S3_PHASE struct s3_phase best = {0};
    size_t most = run->config.most_concurrent;
    bool rising = true;
    for (size_t slots = run->config.options.concurrent; rising; slots = MIN(2 * slots, most)) {
        const char *label = arena_printf("s3 %s, %zu at once", s3_workload_names[op], slots);
        AUTO_S3_PHASE struct s3_phase round = {.label = label,
                                               .task = S3_TIMED,
                                               .workload = op,
                                               .slots = slots,
                                               .stop_at_error = true};
        s3_phase_run(run, &round);
        *APPEND(run->job->result->s3.rounds) = s3_result_totals(run, &round, op);
        bool cut = run->over || s3_tally_all(round.tally).errors > 0;
        if (cut || round.unfinished || rate_of(&round) <= 0) {
            if (best.tally)
                break;
            s3_result_add_phase(run, &round, !cut);
            return false;
        }
        rising = rate_of(&round) > LEAST_GAIN * rate_of(&best);
        if (rate_of(&round) > rate_of(&best)) {
            struct s3_phase beaten = best;
            best = round;
            round = beaten;
        }
        if (rising && slots == most) {
            finding_add(&run->job->result->findings, FINDING_S3_LIMITED, NULL, NULL,
                        "%s had not peaked at %zu operations at once, the most that "
                        "--max-concurrent and the limit on open files allow",
                        s3_op_names[op], slots);
            break;
        }
    }
    if (best.watch)
        best.watch->peaked = !rising;
    s3_result_add_phase(run, &best, true);
    return true;
}

void s3_speedtest(struct s3_run *run)
{
    if (find_peak(run, S3_PUT) && !run->over)
        find_peak(run, S3_GET);
}
