#include "jbod/alone.h"

#include <assert.h>

#include "core/map.h"
#include "jbod/choose.h"
#include "jbod/repeat.h"
#include "measure/confirm.h"

/* The samples, the suspects, and their second chance; and one for a suspect that those uncover. */
#define MOST_JUDGEMENTS 4

struct queue {
    struct job *job;
    drive_judge *judge;
    unsigned judgements;
    struct alone_requests waiting, in_hand;
};

/* One drive on each host. Options go to all hosts alike, so their streams must match. */
static bool choose_round(struct confirmation *round)
{
    struct queue *queue = round->context;
    if (!queue->waiting.count && queue->judgements++ < MOST_JUDGEMENTS) {
        struct standings standings = queue->judge(queue->job->result, queue->job->options);
        queue->waiting = jbod_choose(&standings);
    }
    if (!queue->waiting.count)
        return false;
    struct drive_options *options = &round->side.options->drive;
    options->threads = queue->waiting.items[0]->record->streams;
    options->sweep = false;
    options->sample = true;

    struct alone_requests asked = queue->waiting;
    queue->waiting = queue->in_hand = (struct alone_requests){0};
    EACH(request, asked) {
        size_t host = targets_find(&round->targets, request->host);
        assert(host < round->targets.count);
        struct strlist *paths = &round->targets.hosts[host].paths;
        if (paths->count || request->record->streams != options->threads) {
            PUSH(queue->waiting, request);
        } else {
            strlist_add(paths, request->record->path);
            PUSH(queue->in_hand, request);
        }
    }
    return true;
}

static bool take_round(struct confirmation *round)
{
    const struct queue *queue = round->context;
    AUTO_MAP struct map fresh = {0};
    EACH(node, round->side.result->jbod)
        EACH(drive, node->drives)
            map_put(&fresh, node->host, drive->path, drive);
    EACH(request, queue->in_hand) {
        struct jbod_drive *record = request->record;
        const struct jbod_drive *again = map_get(&fresh, request->host, record->path);
        record->alone_twice = io_figures_present(&record->alone);
        for (enum io io = 0; again && io < IO_COUNT; io++)
            if (figure_rate(&again->io[io]) >= figure_rate(&record->alone.io[io]))
                record->alone.io[io] = again->io[io];
        record->alone.base.present = true; /* so that a drive that failed is not chosen again */
        record->retested |= request->retest;
    }
    return true;
}

void jbod_confirm(struct job *job, drive_judge *judge)
{
    struct queue queue = {.job = job, .judge = judge};
    jbod_repeat(job, judge);
    confirm_suspects(job, &(struct confirmation){.purpose = "alone",
                                                 .rounds_left = SIZE_MAX,
                                                 .context = &queue,
                                                 .choose = choose_round,
                                                 .probe = "jbod",
                                                 .take = take_round});
    /* Only the rates alone can show that a controller is the limit. */
    jbod_repeat(job, judge);
}
