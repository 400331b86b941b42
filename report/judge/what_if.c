/* The ceiling under other choices: parity, repairs, parts down, NICs and drives. */
#include <math.h>

#include "report/judge/analysis.h"
#include "report/model/outage.h"

/* Keeps a quotient that is whole, but for rounding, from costing one more drive. */
#define ROUNDING_SLACK 1e-9

static void add_parity(const struct analysis *analysis, struct what_if *what_if)
{
    const struct model *model = &analysis->model;
    const struct layout *layout = &model->pools.items[0]->layout;
    struct parity_choice *row = APPEND(what_if->parities);
    SET(row, parity, layout->parity);
    SET(row, data, layout->data);
    SET(row, drive_failures, layout->parity);
    SET(row, node_failures, sizing_node_failures(model));
    struct ceiling_rate rates[IO_COUNT] = {0};
    ceiling_of_model(analysis, model, NULL, rates);
    if (HAS(&rates[IO_WRITE], bytes_per_second))
        SET(row, put_bytes_per_second, rates[IO_WRITE].bytes_per_second);
    if (HAS(&rates[IO_READ], bytes_per_second))
        SET(row, get_bytes_per_second, rates[IO_READ].bytes_per_second);
    struct usable usable = model_usable(model);
    SET(row, usable_fraction, round_fraction(usable.fraction));
    row->usable_bytes = round(usable.bytes);
}

static void add_parities(struct analysis *analysis, struct what_if *what_if)
{
    struct model *model = &analysis->model;
    struct layout_choice layout = analysis->settings.layout;
    struct error refused;
    for (layout.parity = 0; model_lay_out(model, layout, &refused) == 0; layout.parity++)
        add_parity(analysis, what_if);
    model_lay_out(model, analysis->settings.layout, &refused);
}

static void add_part_down(const struct analysis *analysis, struct down down,
                          struct what_if *what_if)
{
    const struct model *model = &analysis->model;
    struct part_down *row = APPEND(what_if->down);
    row->down = outage_words(&down);
    row->writable = outage_serves(model, &down, IO_WRITE);
    row->readable = outage_serves(model, &down, IO_READ);
    ceiling_of_model(analysis, model, &down, row->io);
    if (row->readable)
        row->least_rebuild_seconds = outage_rebuild_seconds(model, down.nodes > 0);
}

static bool any_part_is_slow(const struct analysis *analysis)
{
    EACH(finding, analysis->result->findings)
        if (names_slow_part(finding))
            return true;
    EACH(node, analysis->client_fleet.nodes)
        if (node->nic[WAY_TX].slow || node->nic[WAY_RX].slow)
            return true;
    EACH(node, analysis->fleet.nodes) {
        if (analysis->settings.nic <= 0 && (node->nic[WAY_TX].slow || node->nic[WAY_RX].slow))
            return true;
        EACH(drive, node->drives)
            if (drive->io[IO_WRITE].slow || drive->io[IO_READ].slow)
                return true;
    }
    return false;
}

/* Returns the model as it would be then. */
static struct model add_repaired(const struct analysis *analysis, struct what_if *what_if)
{
    struct model model;
    struct error refused;
    if (!any_part_is_slow(analysis) || capacities_gather(analysis, true, &model, &refused) < 0 ||
        model_lay_out(&model, analysis->settings.layout, &refused) < 0)
        return analysis->model;
    ceiling_of_model(analysis, &model, NULL, what_if->repaired.io);
    what_if->repairs_suffice =
        !sizing_meets(analysis, &analysis->model) && sizing_meets(analysis, &model);
    return model;
}

/* The NIC that would just carry the drives, and the drives that would just fill the NIC. */
static void add_balance(const struct model *model, const struct bounds *bounds,
                        struct balance *balance)
{
    double drives = bounds_allow(bounds, RESOURCE_DRIVE), nics = bounds_allow(bounds, RESOURCE_NIC);
    double controller = bounds_allow(bounds, RESOURCE_CONTROLLER);
    if (drives <= 0 || bounds->nic_demand <= 0)
        return;
    double storage = controller > 0 ? fmin(drives, controller) : drives;
    SET(balance, nic_bytes_per_second, round(storage * bounds->nic_demand));
    /* No number of drives fills the NICs through a controller or a client network that is slower.
     */
    double client_nics = bounds_allow(bounds, RESOURCE_CLIENT_NIC);
    if (nics <= 0 || model->pools.count > 1 || (controller > 0 && controller < nics) ||
        (client_nics > 0 && client_nics < nics))
        return;
    double per_node = (double)model_total_drives(model) / (double)model->node_count;
    SET(balance, drives_per_node, ceil(per_node * nics / drives - ROUNDING_SLACK));
}

void what_if_derive(struct analysis *analysis)
{
    struct what_if *what_if = &analysis->result->what_if;
    if (!analysis->model.store->scatters)
        add_parities(analysis, what_if);
    if (model_total_drives(&analysis->model) > 1)
        add_part_down(analysis, (struct down){.drives = 1}, what_if);
    if (analysis->model.node_count > 1)
        add_part_down(analysis, (struct down){.nodes = 1}, what_if);
    /* Nobody buys more of a broken part, so nodes are counted as if the slow ones were mended. */
    struct model repaired = add_repaired(analysis, what_if);
    sizing_derive(analysis, &repaired);
    for (enum io io = 0; io < IO_COUNT; io++) {
        if (analysis->bounds[io].count > 1)
            what_if->next.io[io] = ceiling_of_bound(&analysis->bounds[io].tightest[1]);
        add_balance(&analysis->model, &analysis->bounds[io], &what_if->balance.io[io]);
    }
}
