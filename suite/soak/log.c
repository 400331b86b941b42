#include "suite/soak/log.h"

#include <math.h>

#include "result/finding.h"

/* A lap's share of a small write limit can be over sooner, and then its rate is mostly chance. */
#define LEAST_SECONDS 0.2

static struct soak_part *add_part(struct soak_log *log, const char *host)
{
    struct soak_part *part = APPEND(log->entries)->part = ARENA_NEW(struct soak_part);
    *part = (struct soak_part){.host = host, .asked_seconds = log->asked_seconds};
    return part;
}

/* Empty where there is none. */
static const struct jbod_drive *find_drive(const struct jbod_node_list *nodes,
                                           const struct soak_part *part)
{
    static const struct jbod_drive none;
    EACH(node, *nodes)
        if (text_equal(node->host, part->host))
            EACH(drive, node->drives)
                if (text_equal(drive->path, part->path))
                    return drive;
    return &none;
}

static const struct net_node *find_nic(const struct result *result, const char *host)
{
    static const struct net_node none;
    EACH(node, result->net.nodes)
        if (text_equal(node->host, host))
            return node;
    return &none;
}

void soak_log_add_drives(struct soak_log *log, const struct jbod_node *opened)
{
    EACH(drive, opened->drives) {
        struct soak_part *part = PUSH(log->result->soak.drives, add_part(log, opened->host));
        part->path = drive->path;
        part->identity = drive->identity;
        part->method = opened->method;
        part->parts_at_once = opened->drives.count;
        part->error = drive->write.error ? drive->write.error : drive->read.error;
        SET(part, written_bytes, 0);
        SET(part, write_limit_bytes, log->write_limit_bytes);
        const struct jbod_drive *before = find_drive(&log->result->jbod, part);
        for (enum io io = 0; io < IO_COUNT; io++)
            part->io[io].window_bytes_per_second = figure_rate(&before->io[io]);
    }
}

void soak_log_add_nic(struct soak_log *log, const char *host)
{
    PUSH(log->result->soak.nics, add_part(log, host))->interface =
        find_nic(log->result, host)->interface;
}

/* Sensors and counters */

static void read_celsius(struct soak_reading *reading, double celsius)
{
    reading->celsius = reading->has_celsius ? fmax(reading->celsius, celsius) : celsius;
    reading->has_celsius = true;
}

static void read_links(struct soak_reading *reading, const struct bus_link_list *links)
{
    EACH(link, *links) {
        if (link->shared)
            continue;
        for (const struct field *field = link_counters_type()->fields; field->name; field++)
            reading->errors += *(const uint64_t *)field_in(field, &link->counters);
    }
}

/* Not the kernel's count of failed commands, which has our own queries of the drive's health. */
static void read_disk(struct soak_reading *reading, const struct inventory_disk *disk)
{
    reading->known |= HAS(&disk->counters, media_errors) || disk->links.count;
    reading->errors += disk->counters.media_errors + disk->counters.reallocated_sectors;
    reading->throttles += disk->counters.thermal_throttles;
    read_links(reading, &disk->links);
    if (HAS(disk, temperature_celsius))
        read_celsius(reading, disk->temperature_celsius);
}

/* A bond or a VLAN stands for the ports under it. */
static void read_ports(struct soak_reading *reading, const struct inventory_host *machine,
                       const struct inventory_nic *nic)
{
    EACH(port, machine->nics) {
        if (nic->ports.count ? !texts_have(&nic->ports, port->name) : port != nic)
            continue;
        const struct nic_counters *counters = &port->counters;
        reading->known = true;
        reading->errors += counters->rx_errors + counters->tx_errors + counters->carrier_changes;
        read_links(reading, &port->links);
        if (HAS(port, temperature_celsius))
            read_celsius(reading, port->temperature_celsius);
    }
}

static struct soak_reading reading_of(const struct soak_part *part, const struct result *result)
{
    struct soak_reading reading = {0};
    EACH(machine, result->inventory) {
        if (!text_equal(machine->host, part->host))
            continue;
        EACH(drive, machine->drives) {
            if (!text_equal(drive->path, part->path))
                continue;
            read_disk(&reading, &drive->only);
            EACH(disk, drive->disks)
                read_disk(&reading, disk);
        }
        EACH(nic, machine->nics)
            if (text_equal(nic->name, part->interface))
                read_ports(&reading, machine, nic);
    }
    return reading;
}

void soak_log_begin(struct soak_log *log, const struct result *before)
{
    EACH(nic, log->result->soak.nics)
        nic->parts_at_once = log->result->soak.nics.count;
    EACH(entry, log->entries)
        entry->latest = reading_of(entry->part, before);
}

/* A reading stands in for those that were missed since the last one. */
static void fill_to(struct numbers *values, size_t count, double value)
{
    while (values->count < count)
        numbers_add(values, value);
}

/* Counters that fell were reset, or could not all be read, so only a new height counts. */
static void log_reading(struct soak_entry *entry, struct soak_reading now)
{
    struct soak_part *part = entry->part;
    struct soak_reading *latest = &entry->latest;
    if (now.has_celsius)
        fill_to(&part->temperature_celsius, part->lap_end_seconds.count, now.celsius);
    if (!now.known)
        return;
    if (!latest->known)
        *latest = now;
    double errors = part->errors.count ? part->errors.items[part->errors.count - 1] : 0;
    if (now.errors > latest->errors) {
        errors += (double)(now.errors - latest->errors);
        latest->errors = now.errors;
    }
    if (now.throttles > latest->throttles) {
        part->thermal_throttles += now.throttles - latest->throttles;
        latest->throttles = now.throttles;
    }
    fill_to(&part->errors, part->lap_end_seconds.count, errors);
}

/* Rates and findings */

static void log_rate(struct soak_rates *rates, const struct figure *figure,
                     const struct figure *marks)
{
    if (marks->cpu_bound)
        numbers_add(&rates->cpu_bound_laps, (double)rates->bytes_per_second.count);
    if (marks->contended)
        numbers_add(&rates->contended_laps, (double)rates->bytes_per_second.count);
    bool usable = figure_rate(figure) > 0 && figure->seconds >= LEAST_SECONDS;
    numbers_add(&rates->bytes_per_second, usable ? round(figure_mean(figure)) : 0);
}

static void log_nic(struct soak_part *part, const struct net_node *node)
{
    if (!part->interface)
        part->interface = arena_text(node->interface);
    /* What it received has its own host's marks; what it sent has those of all the others. */
    for (enum way way = 0; way < WAY_COUNT; way++)
        log_rate(&part->way[way], &node->way[way], &node->rx);
}

/* The warnings would only repeat the JBOD window's, and a fault is told once and not every lap. */
static void log_failures(struct soak_log *log, const struct result *from, double seconds)
{
    log->result->incomplete |= from->incomplete;
    EACH(finding, from->findings) {
        AUTO_SCRATCH struct scratch scratch = {0};
        arena_divert(&scratch);
        bool wanted = finding->severity == SEVERITY_FAIL &&
                      map_add(&log->findings, finding_subject(finding), NULL);
        arena_divert(NULL);
        if (!wanted)
            continue;
        json_auto_t *json = finding_to_json(finding);
        struct finding *copy = APPEND(log->result->findings);
        struct error ignored; /* it was a finding a moment ago */
        finding_from_json(json, copy, &ignored);
        finding_mark_soaked(copy, seconds);
    }
}

void soak_log_lap(struct soak_log *log, const struct result *lap,
                  const struct jbod_node_list loads[IO_COUNT], double end_seconds, bool whole)
{
    log->laps++;
    log_failures(log, lap, end_seconds);
    EACH(entry, log->entries) {
        struct soak_part *part = entry->part;
        if (part->error)
            continue;
        const struct figure *figures[IO_COUNT];
        for (enum io io = 0; io < IO_COUNT; io++) {
            figures[io] = &find_drive(&loads[io], part)->io[io];
            if (figure_failed(figures[io]))
                part->error = arena_text(figures[io]->error);
        }
        part->written_bytes += figures[IO_WRITE]->total_bytes;
        if (whole || part->error)
            part->seconds = end_seconds;
        if (!whole || part->error)
            continue;
        numbers_add(&part->lap_end_seconds, round(10 * end_seconds) / 10);
        for (enum io io = 0; part->path && io < IO_COUNT; io++)
            log_rate(&part->io[io], figures[io], figures[io]);
        if (!part->path)
            log_nic(part, find_nic(lap, part->host));
        log_reading(entry, reading_of(part, lap));
    }
}

void soak_log_end(struct soak_log *log, const struct result *edges)
{
    log_failures(log, edges, 0);
    map_free(&log->findings);
}
