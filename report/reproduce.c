#include "report/reproduce.h"

#include <math.h>
#include <string.h>

#include "report/findings.h"

#define SECONDS 10
#define MIB 1048576.0

static bool is_device(const struct survey_drive *drive, enum io io)
{
    return doc_bool(drive->in_window, "raw") || doc_bool(drive->io[io].test, "raw") ||
           (text_starts(drive->path, "/dev/") && !text_starts(drive->path, "/dev/shm/"));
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

static void add_load(struct text *command, const struct survey_drive *drive, enum io io,
                     bool device)
{
    const struct drive_figures *figures = &drive->io[io];
    double block = doc_real(figures->test, "block_size", figures->jbod ? 4 * MIB : 16 * MIB);
    double jobs = figures->jbod ? fmax(1, doc_real(drive->in_window, "streams", 1)) : 1;
    block = fmax(block, 512);
    /* Enough for the run to pass over once, without minutes of laying out on a slow drive. */
    double blocks = ceil(fmin(figures->rate * SECONDS, 1024 * MIB) / jobs / block);
    bool random = text_equal(doc_str(figures->test, "pattern", NULL), "random");
    text_printf(command,
                "fio%s --rw=%s%s --direct=1 --ioengine=libaio --bs=%.0f --iodepth=%.0f "
                "--numjobs=%.0f --size=%.0f --runtime=%d --time_based --group_reporting",
                device ? " --readonly" : "", random ? "rand" : "", io_keys[device ? IO_READ : io],
                block, fmax(1, doc_real(figures->test, "depth", 1)), jobs, fmax(1, blocks) * block,
                SECONDS);
    if (device)
        text_printf(command, " --offset_increment=%.0f", fmax(1, blocks) * block);
    else
        text_add(command, " --refill_buffers --unlink=1");
}

/*
 * A folder is named with --directory, which fio refuses for a device or a file, so a path that
 * was mistaken for one comes to no harm. $$ keeps the new files' names apart from any others.
 */
static void set_fio(json_t *finding, const struct survey_drive *drives, size_t count, enum io io)
{
    bool device = is_device(&drives[0], io);
    for (size_t i = 0; i < count; i++)
        if (!fio_can_name(drives[i].path) || is_device(&drives[i], io) != device)
            return;
    AUTO_TEXT struct text command = {0};
    add_load(&command, &drives[0], io, device);
    for (size_t i = 0; i < count; i++) {
        text_printf(&command, " --name=hwceil-check-$$-%zu", i + 1);
        add_target(&command, device ? "filename" : "directory", drives[i].path);
    }
    doc_set_str(finding, "reproduce", text_string(&command));
    if (device && io == IO_WRITE)
        findings_add_evidence(finding, "the fio command only reads, since writing to a raw device "
                                       "destroys what is on it");
}

void reproduce_drive(json_t *finding, const struct survey_drive *drive, enum io io)
{
    set_fio(finding, drive, 1, io);
}

void reproduce_node(json_t *finding, const struct survey_node *node, enum io io)
{
    if (node->drive_count)
        set_fio(finding, node->drives, node->drive_count, io);
}

void reproduce_link(json_t *finding, const struct survey_node *server, enum way way)
{
    if (!server)
        return;
    const char *login = strrchr(server->host, '@');
    AUTO_FREE char *address =
        xstrdup(doc_str(server->net, "address", login ? login + 1 : server->host));
    text_make_printable(address);
    AUTO_TEXT struct text command = {0};
    text_add(&command, "iperf3 -c ");
    text_add_shell_word(&command, address);
    text_printf(&command, " -P 8 -t %d -Z%s", SECONDS, way == WAY_RX ? " -R" : "");
    doc_set_str(finding, "reproduce", text_string(&command));
    findings_add_evidence(finding, "the iperf3 command runs on %s, with `iperf3 -s -1` on %s",
                          doc_str(finding, "host", "the node"), server->host);
}
