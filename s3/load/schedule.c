#include "s3/load/schedule.h"

#include "core/random.h"

void s3_schedule_open(struct s3_schedule *schedule, size_t generator)
{
    const struct s3_dataset *dataset = schedule->dataset;
    schedule->before = arena_alloc((dataset->lane_count + 1) * sizeof *schedule->before);
    for (size_t i = 0; i < dataset->lane_count; i++)
        schedule->before[i + 1] = schedule->before[i] + s3_lane_count(&dataset->lanes[i]);
    /* Each generator starts where the one before it ends, so that together they are even. */
    for (size_t op = 0; op < S3_OPS; op++)
        schedule->next_endpoint[op] = generator * schedule->slots + op;
}

/*
 * Smooth weighted round robin: the mix is exact over any stretch of a slot's work, so deletes
 * never get more than two ahead of puts.
 */
static enum s3_op next_in_mix(const double *weights, struct s3_turn *turn)
{
    enum s3_op best = S3_OPS;
    double total = 0;
    for (enum s3_op op = 0; op < S3_OPS; op++) {
        total += weights[op];
        turn->credit[op] += weights[op];
        if (weights[op] > 0 && (best == S3_OPS || turn->credit[op] > turn->credit[best]))
            best = op;
    }
    if (best == S3_OPS)
        return S3_PUT;
    turn->credit[best] -= total;
    return best;
}

struct s3_turn s3_schedule_turn(const struct s3_schedule *schedule, size_t slot)
{
    struct s3_turn turn = {.slot = slot, .random = random_seed()};
    /* Out of step with the other slots. */
    for (uint64_t skip = random_below(&turn.random, 100); skip; skip--)
        next_in_mix(schedule->dataset->config->weights, &turn);
    return turn;
}

/*
 * All slots go through all objects in one order. So an object is read again as late as it can be,
 * and two slots do not read the same one at once, which a cache would serve.
 */
static bool next_of_all(struct s3_schedule *schedule, struct s3_object *object)
{
    const struct s3_dataset *dataset = schedule->dataset;
    uint64_t total = schedule->before[dataset->lane_count];
    uint64_t index = atomic_fetch_add_explicit(&schedule->next_object, 1, memory_order_relaxed);
    bool once = schedule->task == S3_READ_BACK || schedule->bounded;
    if (!total || (once && index >= total))
        return false;
    index %= total;
    size_t low = 0, high = dataset->lane_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (schedule->before[middle] <= index)
            low = middle;
        else
            high = middle;
    }
    *object = (struct s3_object){low, dataset->lanes[low].first + index - schedule->before[low]};
    return true;
}

static bool next_work(struct s3_schedule *schedule, struct s3_turn *turn, struct s3_choice *choice)
{
    const struct s3_config *config = schedule->dataset->config;
    const struct s3_lane *lane = &schedule->dataset->lanes[turn->slot];
    uint64_t held = s3_lane_count(lane);
    *choice = (struct s3_choice){.op = S3_PUT, .object.lane = turn->slot};
    if (schedule->task == S3_FILL)
        return held < s3_dataset_quota(config, turn->slot);
    if (config->workload == S3_MIXED) {
        /* Reads keep to the slot's own lane, where no DELETE can overtake them. */
        if (held)
            choice->op = next_in_mix(config->weights, turn);
        choice->object.number = lane->first + random_below(&turn->random, held);
        return true;
    }
    choice->op = schedule->op;
    if (choice->op == S3_PUT)
        return !schedule->bounded || held < s3_dataset_quota(config, turn->slot);
    if (choice->op == S3_DELETE || choice->op == S3_LIST)
        return held > 0;
    return next_of_all(schedule, &choice->object);
}

bool s3_schedule_next(struct s3_schedule *schedule, struct s3_turn *turn, struct s3_choice *choice)
{
    if (!next_work(schedule, turn, choice))
        return false;
    /* With fewer slots than endpoints, slots that kept to one each would leave some idle. */
    bool pinned = text_equal(schedule->dataset->config->options.host_select, "weighed") &&
                  schedule->slots >= schedule->endpoint_count;
    uint64_t place = pinned ? schedule->next_endpoint[0] + turn->slot
                            : atomic_fetch_add_explicit(&schedule->next_endpoint[choice->op], 1,
                                                        memory_order_relaxed);
    choice->endpoint = schedule->endpoints[place % schedule->endpoint_count];
    return true;
}
