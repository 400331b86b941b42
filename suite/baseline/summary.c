#include "suite/baseline/summary.h"

#include <math.h>
#include <string.h>

#include "core/limits.h"
#include "core/map.h"

/*
 * A setup lists the options that change a figure, and runs whose setups differ are not compared.
 * Setups are stored, so another name, order or spelling here would start every history afresh.
 */
static void add_word(struct text *setup, const char *name, const char *value)
{
    if (value)
        text_printf(setup, " %s=%s", name, value);
}

static void add_number(struct text *setup, const char *name, double value)
{
    if (value > 0)
        text_printf(setup, " %s=%.15g", name, value);
}

static const char *drive_setup(const struct options *options)
{
    AUTO_TEXT struct text setup = {0};
    add_number(&setup, "block_size", (double)options->drive.block_size);
    add_number(&setup, "depth", (double)options->drive.depth);
    add_number(&setup, "duration", options->run.duration);
    add_word(&setup, "engine", options->drive.engine);
    add_word(&setup, "pattern", options->drive.pattern);
    text_add(&setup, options->drive.poll ? " poll" : "");
    text_add(&setup, options->drive.read_only ? " read_only" : "");
    add_number(&setup, "size", (double)options->drive.size);
    add_number(&setup, "threads", (double)options->drive.threads);
    text_add(&setup, options->drive.verify ? " verify" : "");
    add_number(&setup, "write_budget", (double)options->baseline.write_budget);
    return arena_text(setup.data + (setup.length > 0));
}

static const char *link_setup(const struct options *options)
{
    AUTO_TEXT struct text setup = {0};
    add_word(&setup, "congestion", options->net.congestion);
    text_add(&setup, options->net.copy ? " copy" : "");
    add_word(&setup, "data_net", options->net.data_net);
    add_number(&setup, "duration", options->run.duration);
    add_number(&setup, "net_budget", (double)options->net.net_budget);
    add_number(&setup, "streams", (double)options->net.streams);
    return arena_text(setup.data + (setup.length > 0));
}

const char *summary_host(const struct targets *targets, const char *name)
{
    return targets->remote ? name : "";
}

const char *summary_host_name(const struct targets *targets, const char *host)
{
    return *host ? host : arena_text(targets->hosts[0].name);
}

/* A summary's tuples have no room for an absent value. */
static const char *first_known(const char *text, const char *other)
{
    if (text)
        return text;
    return other ? other : "";
}

static double whole_rate(const struct figure *figure)
{
    double rate = figure_mean(figure);
    return rate > 0 && rate < LIMIT_BYTES_PER_SECOND ? floor(rate) : 0;
}

/* Sets the mount point and the device that a host's inventory has for the drive's path. */
static void look_up_mount(const struct inventory_host *inventory, struct summary_drive *drive)
{
    EACH(listed, inventory->drives) {
        if (text_equal(listed->path, drive->path)) {
            drive->mount_point = first_known(listed->mount_point, NULL);
            drive->device = first_known(listed->device, listed->filesystem);
            return;
        }
    }
}

bool summary_is_unmounted(const struct summary_drive *known, const struct inventory_host *inventory)
{
    struct summary_drive now = {.path = known->path, .mount_point = ""};
    look_up_mount(inventory, &now);
    /* The device too, since a sandbox's bind mounts also change where a path seems mounted. */
    return *now.mount_point && strlen(now.mount_point) < strlen(known->mount_point) &&
           !text_equal(now.device, known->device);
}

static struct summary_drive_list drives_of(const struct job *job)
{
    struct summary_drive_list drives = {0};
    AUTO_MAP struct map ids = {0};
    AUTO_MAP struct map repeated_ids = {0};
    AUTO_MAP struct map inventories = {0};
    EACH(inventory, job->result->inventory)
        map_put(&inventories, inventory->host, NULL, inventory);
    EACH(node, job->result->jbod) {
        const struct inventory_host *inventory = map_get(&inventories, node->host, NULL);
        EACH(measured, node->drives) {
            struct summary_drive *drive = APPEND(drives);
            drive->id = first_known(measured->identity.wwn, measured->identity.serial);
            drive->host = summary_host(job->targets, node->host);
            drive->path = measured->path;
            drive->write = whole_rate(&measured->write);
            drive->read = whole_rate(&measured->read);
            drive->mount_point = drive->device = "";
            if (inventory)
                look_up_mount(inventory, drive);
            if (!map_add(&ids, drive->id, NULL))
                map_add(&repeated_ids, drive->id, NULL);
        }
    }
    /* Virtual disks often share a serial number, and so do two paths on one drive. */
    EACH(drive, drives)
        if (!*drive->id || map_get(&repeated_ids, drive->id, NULL))
            drive->id = arena_printf("%s@%s:%s", drive->id, drive->host, drive->path);
    return drives;
}

struct run_summary summary_of(const struct job *job)
{
    struct run_summary summary = {.outcome.drive_setup = drive_setup(job->options)};
    SET(&summary, drives, drives_of(job));
    EACH(measured, job->result->net.links) {
        if (measured->rate.loopback || measured->rate.error)
            continue;
        struct summary_link *link = APPEND(summary.links);
        link->id = arena_printf("%s>%s", measured->from, measured->to);
        link->from = measured->from;
        link->to = measured->to;
        link->bytes_per_second = whole_rate(&measured->rate);
    }
    if (summary.links.count)
        summary.outcome.link_setup = link_setup(job->options);
    return summary;
}
