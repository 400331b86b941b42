#include "measure/confirm.h"

#include <assert.h>

struct job side_job_begin(const struct job *job)
{
    struct job side = *job;
    side.result = arena_alloc(sizeof *side.result);
    side.options = arena_alloc(sizeof *side.options);
    *side.options = *job->options;
    return side;
}

void side_job_end(struct job *job, const struct job *side)
{
    job->result->incomplete |= side->result->incomplete;
    EACH(finding, side->result->findings) {
        /* These two are about the set of paths, which a side job sees only a part of. */
        bool about_paths =
            finding_is(finding, FINDING_OS_DISK) || finding_is(finding, FINDING_SHARED_DEVICE);
        if (finding->severity == SEVERITY_FAIL && !about_paths)
            PUSH(job->result->findings, finding);
    }
}

static void measure(struct confirmation *round)
{
    assert(!round->probe != !round->measure);
    if (round->measure)
        round->measure(round);
    else
        job_probe(&round->side, round->probe)->measure(&round->side);
}

bool confirm_suspects(struct job *job, struct confirmation *round)
{
    bool sound = true, chosen = true;
    for (; round->rounds_left && sound && chosen && !job_interrupted(job); round->rounds_left--) {
        round->targets = (struct targets){0};
        targets_copy_hosts(job->targets, &round->targets);
        round->side = side_job_begin(job);
        round->side.targets = &round->targets;
        round->side.purpose = round->purpose;
        chosen = round->choose(round);
        if (chosen) {
            assert(round->rounds_left > 0);
            measure(round);
            sound = !job_interrupted(job) && round->take(round);
            side_job_end(job, &round->side);
        }
        targets_free(&round->targets);
    }
    return sound && !job_interrupted(job);
}
