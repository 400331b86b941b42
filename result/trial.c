#include "result/trial.h"

#include <inttypes.h>
#include <math.h>

#include "core/units.h"

const char *trial_run_name(const struct trial_run *run)
{
    /* In the units that it was typed in: warp's sizes may be decimal or binary. */
    double size = run->object_bytes;
    return arena_printf("EC:%" PRIu64 " with %s", run->layout.parity,
                        (fmod(size, 1000) == 0 ? units_decimal(size) : units_binary(size)).text);
}

void trial_run_drop_judged(struct trial_run *run)
{
    run->no_ceiling = NULL;
    for (enum io io = 0; io < IO_COUNT; io++) {
        run->io[io].ceiling = (struct ceiling_rate){0};
        UNSET(&run->io[io], achieved_fraction);
    }
}

bool trial_run_loads_others(const struct trial_run *run)
{
    return run->load_on_servers && run->generators.count > 1;
}
