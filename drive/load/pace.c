#include "drive/load/pace.h"

#include "core/clock.h"

static uint64_t completed_in(const struct pace *pace, uint64_t tenths, uint64_t operations)
{
    return operations -
           (pace->tenths > tenths ? pace->operations[(pace->tenths - tenths) % PACE_SAMPLES] : 0);
}

uint64_t pace_allowance(struct pace *pace, uint64_t elapsed_ns, uint64_t operations)
{
    while (pace->tenths < elapsed_ns / (100 * NS_PER_MS))
        pace->operations[++pace->tenths % PACE_SAMPLES] = operations;
    /* It rises with the last second, but falls with the last three, so one pause costs little. */
    uint64_t recent = completed_in(pace, 10, operations);
    uint64_t lasting = completed_in(pace, 30, operations) / 3;
    uint64_t allowance = recent > lasting ? recent : lasting;
    return allowance ? allowance : 1;
}
