#include "report/judge/analysis.h"

#include <assert.h>
#include <math.h>

#include "core/units.h"

struct analysis analysis_begin(struct result *result, const struct options *given,
                               bool trust_single)
{
    struct analysis analysis = {result, settings_read(result, given),
                                .fleet = fleet_gather(result)};
    fleet_rate_drives(&analysis.fleet, analysis.settings.floor, trust_single);
    fleet_rate_stalls(&analysis.fleet);
    fleet_rate_net(&analysis.fleet, analysis.settings.floor);
    if (net_section_present(&result->client_net)) {
        analysis.client_fleet = fleet_gather(result_on_network(result, NETWORK_CLIENT));
        analysis.client_fleet.network = NETWORK_CLIENT;
        fleet_rate_net(&analysis.client_fleet, analysis.settings.floor);
    }
    return analysis;
}

bool analysis_is_plan(const struct analysis *analysis)
{
    const double *planned = analysis->settings.planned_drive;
    return (planned[IO_WRITE] > 0 || planned[IO_READ] > 0) && !analysis->fleet.stores;
}

bool names_slow_part(const struct finding *finding)
{
    return finding_is(finding, FINDING_SLOW_DRIVE) || finding_is(finding, FINDING_SLOW_CPU) ||
           finding_is(finding, FINDING_SLOW_MEMORY);
}

const char *describe_lag(const struct peer_view *peers)
{
    assert(peers->count && peers->median > 0);
    const char *others =
        peers->count == 1 ? "one peer" : arena_printf("%zu peers", (size_t)peers->count);
    if (peers->outpaced)
        others = peers->count == 1 ? "one fast peer"
                                   : arena_printf("%zu fast peers", (size_t)peers->count);
    return arena_printf("%.0f%% below its %s: %s against %s",
                        100 * (1 - peers->rate / peers->median), others,
                        units_rate(peers->rate).text, units_rate(peers->median).text);
}

double round_fraction(double value)
{
    return round(value * 1e6) / 1e6;
}
