#include "drive/load/plan.h"

#include "drive/load/thread.h"
#include "host/placement.h"

/* No body comes round again within this much of a stream, however small the blocks. */
#define BODIES_BYTES (16U << 20)
#define BODIES_LEAST_BYTES (1U << 20)

unsigned load_threads(const struct load_plan *plan)
{
    return plan->streams * (plan->engine->blocking ? plan->depth : 1);
}

unsigned load_thread_depth(const struct load_plan *plan)
{
    return plan->engine->blocking ? 1 : plan->depth;
}

unsigned load_thread_slots(const struct load_plan *plan, size_t volumes)
{
    unsigned depth = load_thread_depth(plan);
    size_t bytes = BODIES_BYTES / volumes / load_threads(plan);
    if (bytes < BODIES_LEAST_BYTES)
        bytes = BODIES_LEAST_BYTES;
    size_t bodies = bytes / plan->settings.block_bytes;
    return plan->write && bodies > depth ? (unsigned)bodies : depth;
}

uint64_t load_memory_bytes(const struct load_plan *plan, size_t volumes)
{
    uint64_t bytes = (uint64_t)load_thread_slots(plan, volumes) * plan->settings.block_bytes;
    if (bytes > PLACEMENT_HUGE_PAGE_BYTES)
        bytes += -bytes % PLACEMENT_HUGE_PAGE_BYTES;
    return (bytes + THREAD_STACK_BYTES / 4) * load_threads(plan) * volumes;
}
