#include "report/judge/reproduce.h"

#include <math.h>
#include <string.h>

#include "result/finding.h"

/* Long enough to show a slow part, and short enough that someone will wait for it. */
#define SECONDS 10
#define SECTOR_BYTES 512
#define MIB 1048576.0

static bool is_device(const struct fleet_drive *drive)
{
    return text_starts(drive->path, "/dev/") && !text_starts(drive->path, "/dev/shm/");
}

/* fio expands $ in any value and has no escape for it; nor does a line end belong in a paste. */
static bool fio_can_name(const char *path)
{
    AUTO_FREE char *printable = xstrdup(path);
    text_make_printable(printable);
    size_t length = strlen(path);
    return length && text_equal(printable, path) && !strpbrk(path, "$\\") && path[0] != ' ' &&
           path[length - 1] != ' ';
}

/* To fio, a bare colon separates two names. */
static void add_target(struct text *command, const char *option, const char *path)
{
    AUTO_TEXT struct text escaped = {0};
    for (; *path; path++)
        text_printf(&escaped, "%s%c", *path == ':' ? "\\" : "", *path);
    text_printf(command, " --%s=", option);
    text_add_shell_word(command, text_string(&escaped));
}

static void add_load(struct text *command, const struct fleet_drive *drive, enum io io, bool device)
{
    const struct drive_rating *rating = &drive->io[io];
    const struct drive_method *method = rating->method;
    /* Where the result does not say, the defaults of `hwceil jbod` and `hwceil drive`. */
    double block = rating->jbod ? 4 * MIB : 16 * MIB;
    if (HAS(method, block_size))
        block = fmax(method->block_size, SECTOR_BYTES);
    double jobs = rating->jbod ? fmax(1, (double)drive->in_window->streams) : 1;
    /* Enough for the run to pass over once, without minutes of laying out on a slow drive. */
    double blocks = ceil(fmin(rating->rate * SECONDS, 1024 * MIB) / jobs / block);
    bool random = text_equal(method->pattern, "random");
    text_printf(command,
                "fio%s --rw=%s%s --direct=1 --ioengine=libaio --bs=%.0f --iodepth=%.0f "
                "--numjobs=%.0f --size=%.0f --runtime=%d --time_based --group_reporting",
                device ? " --readonly" : "", random ? "rand" : "", io_keys[device ? IO_READ : io],
                block, fmax(1, (double)method->depth), jobs, fmax(1, blocks) * block, SECONDS);
    if (device)
        text_printf(command, " --offset_increment=%.0f", fmax(1, blocks) * block);
    else
        text_add(command, " --refill_buffers --unlink=1");
}

/*
 * A folder is named with --directory, which fio refuses for a device or a file, so a path that
 * was mistaken for one comes to no harm. $$ keeps the new files' names apart from any others.
 */
static void set_fio(struct finding *finding, struct fleet_drive *const *drives, size_t count,
                    enum io io)
{
    bool device = is_device(drives[0]);
    for (size_t i = 0; i < count; i++)
        if (!fio_can_name(drives[i]->path) || is_device(drives[i]) != device)
            return;
    AUTO_TEXT struct text command = {0};
    add_load(&command, drives[0], io, device);
    for (size_t i = 0; i < count; i++) {
        text_printf(&command, " --name=hwceil-check-$$-%zu", i + 1);
        add_target(&command, device ? "filename" : "directory", drives[i]->path);
    }
    finding->reproduce = arena_text(command.data);
    if (device && io == IO_WRITE)
        finding_add_evidence(finding, "the fio command only reads, since writing to a raw device "
                                      "destroys what is on it");
}

void reproduce_drive(struct finding *finding, struct fleet_drive *drive, enum io io)
{
    set_fio(finding, &drive, 1, io);
}

void reproduce_node(struct finding *finding, const struct fleet_node *node, enum io io)
{
    if (node->drives.count)
        set_fio(finding, node->drives.items, node->drives.count, io);
}

void reproduce_link(struct finding *finding, const struct fleet_node *server, enum way way)
{
    if (!server)
        return;
    const char *login = strrchr(server->host, '@');
    const char *name = login ? login + 1 : server->host;
    AUTO_FREE char *address = xstrdup(server->net->address ? server->net->address : name);
    text_make_printable(address);
    AUTO_TEXT struct text command = {0};
    text_add(&command, "iperf3 -c ");
    text_add_shell_word(&command, address);
    text_printf(&command, " -P 8 -t %d -Z%s", SECONDS, way == WAY_RX ? " -R" : "");
    finding->reproduce = arena_text(command.data);
    finding_add_evidence(finding, "the iperf3 command runs on %s, with `iperf3 -s -1` on %s",
                         finding->host, server->host);
}
