/* For whoever signs: each requirement beside what was measured, and what was not checked. */
#include "report/judge/analysis.h"

/* The part that comes off worst. */
struct worst {
    bool known;
    double value;
    const char *host, *path;
    uint64_t run;
};

static void consider(struct worst *worst, struct worst part)
{
    if (part.value > 0 && (!worst->known || part.value < worst->value)) {
        *worst = part;
        worst->known = true;
    }
}

static struct worst given(double value)
{
    return (struct worst){.known = value > 0, .value = value};
}

static uint64_t run_of_drive(const struct fleet_drive *drive, enum io io)
{
    const struct figure *figure = drive->io[io].jbod;
    if (!figure)
        return drive->single_run;
    return figure->run ? figure->run : drive->in_window->run;
}

static struct worst slowest_drive(const struct analysis *analysis, enum io io)
{
    struct worst worst =
        given(analysis_is_plan(analysis) ? analysis->settings.planned_drive[io] : 0);
    EACH(node, analysis->fleet.nodes)
        EACH(drive, node->drives)
            consider(&worst, (struct worst){true, drive->io[io].rate, node->host, drive->path,
                                            run_of_drive(drive, io)});
    return worst;
}

static struct worst slowest_nic(const struct analysis *analysis)
{
    struct worst worst = given(analysis_is_plan(analysis) ? analysis->settings.nic : 0);
    EACH(node, analysis->fleet.nodes) {
        for (enum way way = 0; fleet_counts(&analysis->fleet, node) && way < WAY_COUNT; way++) {
            uint64_t run = node->net->way[way].run ? node->net->way[way].run : node->net->run;
            consider(&worst, (struct worst){true, node->nic[way].rate, node->host, NULL, run});
        }
    }
    return worst;
}

static struct worst fewest_drives(const struct analysis *analysis)
{
    struct worst worst =
        given(analysis_is_plan(analysis) ? (double)analysis->settings.drives_per_node : 0);
    EACH(node, analysis->fleet.nodes)
        consider(&worst, (struct worst){true, (double)fleet_distinct_drives(node), node->host, NULL,
                                        node->jbod->run});
    return worst;
}

static struct worst ceiling_of(const struct analysis *analysis, enum io io)
{
    if (!analysis->bounds[io].count)
        return given(0);
    struct bound bound = requirement_bound(&analysis->settings, analysis->bounds, io);
    return (struct worst){true, bound.allows, bound.part.host, bound.part.path, 0};
}

static void check(const struct analysis *analysis, const char *option, const char *unit,
                  double asked, struct worst worst)
{
    if (asked <= 0)
        return;
    struct requirement_check *row = APPEND(analysis->result->sign_off.requirements);
    *row = (struct requirement_check){.option = option,
                                      .unit = unit,
                                      .asked = asked,
                                      .verdict = "pass",
                                      .host = worst.host,
                                      .path = worst.path,
                                      .run = worst.run};
    if (worst.known) {
        SET(row, measured, worst.value);
        SET(row, margin, round_fraction(worst.value / asked - 1));
    }
    bool refuted = worst.known && worst.value < asked, met = true;
    EACH(finding, analysis->result->findings) {
        bool unmet =
            finding_is(finding, FINDING_REQUIREMENT) && text_equal(finding->option, option);
        met &= !unmet;
        refuted |= unmet && finding->set_aside;
    }
    if (!met)
        row->verdict = refuted ? "fail" : "unconfirmed";
}

static void check_requirements(const struct analysis *analysis)
{
    static const char rate[] = "bytes_per_second";
    const struct settings *asked = &analysis->settings;
    check(analysis, "require-put", rate, asked->require_ceiling[IO_WRITE],
          ceiling_of(analysis, IO_WRITE));
    check(analysis, "require-get", rate, asked->require_ceiling[IO_READ],
          ceiling_of(analysis, IO_READ));
    check(analysis, "require-usable", "bytes", asked->require_usable_bytes,
          given(analysis->usable_bytes));
    check(analysis, "require-drives", "drives", (double)asked->require_drives_per_node,
          fewest_drives(analysis));
    check(analysis, "require-drive-write", rate, asked->require_drive[IO_WRITE],
          slowest_drive(analysis, IO_WRITE));
    check(analysis, "require-drive-read", rate, asked->require_drive[IO_READ],
          slowest_drive(analysis, IO_READ));
    check(analysis, "require-nic", rate, asked->require_nic, slowest_nic(analysis));
}

static bool has_steady_window(const struct fleet_node *node)
{
    EACH(drive, node->drives)
        if (!drive->io[IO_WRITE].jbod || !drive->io[IO_WRITE].jbod->steady)
            return false;
    return true;
}

/* Says on how many of the hosts, unless it is all of them. */
static void note_gap(struct texts *gaps, const char *what, size_t checked, size_t hosts)
{
    if (!checked)
        PUSH(*gaps, what);
    else if (checked < hosts)
        PUSH(*gaps, arena_printf("%s, on %zu of %zu hosts", what, hosts - checked, hosts));
}

static bool was_replaced(const struct analysis *analysis, const struct soak_part *soaked)
{
    const struct fleet_node *node = fleet_find(&analysis->fleet, soaked->host);
    if (!node || !soaked->identity.serial)
        return false;
    EACH(drive, node->drives)
        if (text_equal(drive->path, soaked->path) && drive->in_window->identity.serial)
            return !text_equal(drive->in_window->identity.serial, soaked->identity.serial);
    return false;
}

static void note_soak_gaps(struct texts *gaps, const struct analysis *analysis)
{
    const struct soak_section *soak = &analysis->result->soak;
    if (!soak_section_present(soak)) {
        PUSH(*gaps, "hours of load (--soak)");
        return;
    }
    size_t drives = 0, whole = 0, sensed = 0, nics = 0, whole_nics = 0;
    EACH(node, analysis->fleet.nodes) {
        drives += node->drives.count;
        nics += fleet_on_network(node);
    }
    EACH(drive, soak->drives) {
        whole += drive->seconds >= drive->asked_seconds && !was_replaced(analysis, drive);
        sensed += drive->temperature_celsius.count > 0;
    }
    EACH(nic, soak->nics)
        whole_nics += nic->seconds >= nic->asked_seconds;
    if (whole < drives)
        PUSH(*gaps, arena_printf("the whole soak, on %zu of %zu drives", drives - whole, drives));
    if (whole_nics < nics)
        PUSH(*gaps, arena_printf("the whole soak, on %zu of %zu NICs", nics - whole_nics, nics));
    if (net_section_present(&analysis->result->client_net))
        PUSH(*gaps, "the client network in the soak");
    if (sensed < soak->drives.count)
        PUSH(*gaps, arena_printf("temperatures in the soak, on %zu of %zu drives",
                                 soak->drives.count - sensed, soak->drives.count));
}

/* Requirements of the ceiling and the capacity are then met by hardware that nobody measured. */
static void note_what_ifs(struct texts *gaps, const struct settings *settings)
{
    const struct {
        bool given;
        const char *what;
    } what_ifs[] = {
        {settings->nodes > 0, "the nodes that --nodes assumes"},
        {settings->drives_per_node > 0, "the drives that --drives assumes"},
        {settings->nic > 0, "the NICs that --nic assumes"},
        {settings->drive_capacity_bytes > 0, "the size that --drive-capacity assumes"},
    };
    for (size_t i = 0; i < COUNT_OF(what_ifs); i++)
        if (what_ifs[i].given)
            PUSH(*gaps, what_ifs[i].what);
}

static struct texts find_gaps(const struct analysis *analysis)
{
    const struct result *result = analysis->result;
    size_t hosts = 0, windows = 0, steady = 0, networked = 0;
    EACH(node, analysis->fleet.nodes) {
        if (!fleet_counts(&analysis->fleet, node))
            continue;
        hosts++;
        windows += node->controller[IO_WRITE].total > 0 && node->controller[IO_READ].total > 0;
        steady += node->drives.count && has_steady_window(node);
        networked += fleet_on_network(node);
    }
    struct texts gaps = {0};
    note_what_ifs(&gaps, &analysis->settings);
    note_gap(&gaps, "writes and reads with all of a node's drives at once", windows, hosts);
    note_gap(&gaps, "sustained writes, past the drives' caches", steady, hosts);
    note_gap(&gaps, "small objects and syncs", result->objects.count, hosts);
    note_gap(&gaps, "CPUs and memory", result->cpu.count, hosts);
    note_gap(&gaps, "the network between hosts", networked, hosts);
    if (networked > 2 && analysis->fleet.lockstep <= 0)
        PUSH(gaps, "the switches, with all hosts sending at once");
    if (!result->soak.nics.count)
        note_gap(&gaps, "drives and network loaded together", result->together.jbod.count, hosts);
    note_soak_gaps(&gaps, analysis);
    note_gap(&gaps, "links, firmware and drive health", result->inventory.count, hosts);
    EACH(machine, result->inventory)
        EACH(what, machine->unchecked)
            if (!texts_have(&gaps, what))
                PUSH(gaps, what);
    if (!result->s3.operations.count && !result->trial.runs.count)
        PUSH(gaps, "a live object store");
    return gaps;
}

void sign_off_derive(const struct analysis *analysis)
{
    struct result *result = analysis->result;
    check_requirements(analysis);
    bool wanted = result->sign_off.requirements.count || text_equal(result->command, "retest") ||
                  soak_section_present(&result->soak) ||
                  text_equal(result_options(result).run.profile, "acceptance");
    if (wanted && !analysis_is_plan(analysis))
        result->sign_off.not_checked = find_gaps(analysis);
}
