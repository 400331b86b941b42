/* What smartctl's JSON says of a SATA or SAS disk, put in the fields of an NVMe drive's log. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "host/inventory/reader.h"

/* SCSI's code for "specified temperature exceeded", which smartctl also counts as failing. */
#define ASC_WARNING 0x0b
#define ASCQ_TEMPERATURE 0x01

/* object.outer.inner, or -1 if that is no count. */
static int64_t count_at(const json_t *object, const char *outer, const char *inner)
{
    const json_t *value = json_object_get(object, outer);
    if (inner)
        value = json_object_get(value, inner);
    return json_is_integer(value) && json_integer_value(value) >= 0 ? json_integer_value(value)
                                                                    : -1;
}

static const json_t *find_row(const json_t *rows, const char *key, int64_t value)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (count_at(json_array_get(rows, i), key, NULL) == value)
            return json_array_get(rows, i);
    return NULL;
}

/*
 * Makers give an id different meanings, so smartctl's name for it must agree. Some also pack
 * several numbers into the raw value, of which its text starts with the count.
 */
static int64_t attribute(const json_t *report, int id, const char *part_of_name)
{
    const json_t *table = json_object_get(json_object_get(report, "ata_smart_attributes"), "table");
    const json_t *row = find_row(table, "id", id);
    const char *name = json_string_value(json_object_get(row, "name"));
    const char *raw = json_string_value(json_object_get(json_object_get(row, "raw"), "string"));
    return name && raw && strstr(name, part_of_name) ? strtoll(raw, NULL, 10) : -1;
}

/* From ATA's Device Statistics log, which means the same on every drive that has it. */
static int64_t statistic(const json_t *report, int page, int offset)
{
    const json_t *pages =
        json_object_get(json_object_get(report, "ata_device_statistics"), "pages");
    const json_t *table = json_object_get(find_row(pages, "number", page), "table");
    return count_at(find_row(table, "offset", offset), "value", NULL);
}

static void fill_sata(const json_t *report, struct inventory_disk *disk)
{
    int64_t reported = attribute(report, 187, "Uncorrect");
    ADD_KNOWN(&disk->health, media_errors, reported >= 0 ? reported : statistic(report, 4, 0x08));
    /* These two mostly count the same unreadable sectors. */
    int64_t pending = attribute(report, 197, "Pending_Sector");
    int64_t offline = attribute(report, 198, "Offline_Uncorrect");
    ADD_KNOWN(&disk->health, media_errors, MAX(pending, offline));
    ADD_KNOWN(&disk->counters, reallocated_sectors, attribute(report, 5, "Realloc"));
    ADD_KNOWN(&disk->health, used_percent, statistic(report, 7, 0x08));
    int64_t sectors = statistic(report, 1, 0x18);
    if (sectors >= 0)
        SET(&disk->health, written_bytes, (double)sectors * (double)disk->logical_sector_bytes);
    /* Frames that the cable spoiled, and that were sent again. */
    if (disk->links.count && !disk->links.items[0]->shared)
        ADD_KNOWN(&disk->links.items[0]->counters, correctable_errors,
                  attribute(report, 199, "CRC"));
}

static void fill_sas(const json_t *report, struct inventory_disk *disk)
{
    static const char *const operations[] = {"read", "write", "verify"};
    const json_t *log = json_object_get(report, "scsi_error_counter_log");
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        ADD_KNOWN(&disk->health, media_errors,
                  count_at(log, operations[i], "total_uncorrected_errors"));
    ADD_KNOWN(&disk->counters, reallocated_sectors,
              count_at(report, "scsi_grown_defect_list", NULL));
    ADD_KNOWN(&disk->health, used_percent,
              count_at(report, "scsi_percentage_used_endurance_indicator", NULL));
    const char *written =
        json_string_value(json_object_get(json_object_get(log, "write"), "gigabytes_processed"));
    double gigabytes = written ? strtod(written, NULL) : 0;
    if (gigabytes > 0 && gigabytes * 1e9 < (double)INT64_MAX)
        SET(&disk->health, written_bytes, gigabytes * 1e9);
}

static void fill_verdict(const json_t *status, struct drive_health *health)
{
    const json_t *passed = json_object_get(status, "passed");
    if (json_is_true(passed))
        SET(health, critical_warning, 0);
    if (!json_is_false(passed))
        return;
    bool hot = count_at(status, "scsi", "asc") == ASC_WARNING &&
               count_at(status, "scsi", "ascq") == ASCQ_TEMPERATURE;
    SET(health, critical_warning, hot ? HEALTH_TOO_HOT : HEALTH_DEGRADED);
}

/* A drive without a sensor or a limit gives 0. */
static void fill_temperature(const json_t *report, struct inventory_disk *disk)
{
    int64_t now = count_at(report, "temperature", "current");
    int64_t limit = count_at(report, "temperature", "op_limit_max");
    if (limit <= 0)
        limit = count_at(report, "temperature", "drive_trip");
    if (now > 0 && !HAS(disk, temperature_celsius))
        SET(disk, temperature_celsius, (double)now);
    if (limit > 0 && !HAS(disk, warning_celsius))
        SET(disk, warning_celsius, (double)limit);
}

bool smart_fill(const json_t *report, struct inventory_disk *disk)
{
    fill_verdict(json_object_get(report, "smart_status"), &disk->health);
    fill_temperature(report, disk);
    ADD_KNOWN(&disk->health, power_on_hours, count_at(report, "power_on_time", "hours"));
    fill_sata(report, disk);
    fill_sas(report, disk);
    if (HAS(&disk->health, media_errors))
        SET(&disk->counters, media_errors, disk->health.media_errors);
    return HAS(&disk->health, critical_warning) || HAS(&disk->health, media_errors);
}
