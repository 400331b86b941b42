/*
 * NVMe passthrough on /dev/ngXnY. Identify and Read are the only commands it can form. Nothing
 * below splits a request, so a block goes out as several commands and completes with the last.
 */
#include <linux/nvme_ioctl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "core/clock.h"
#include "core/units.h"
#include "drive/engine/ring.h"

#define OPCODE_READ 0x02
#define OPCODE_IDENTIFY 0x06
#define IDENTIFY_BYTES 4096
#define IDENTIFY_FORMAT_IN_USE 26
#define IDENTIFY_FORMATS 128
#define MOST_COMMANDS 16384
#define TRIAL_SECONDS 10

struct split {
    uint32_t commands_left;
    int32_t result;
};

struct nvme {
    struct ring ring;
    uint32_t namespace_id;
    unsigned sector_shift;
    uint32_t command_bytes;
    struct split splits[]; /* by tag */
};

static int identify(struct nvme *nvme, int fd, struct error *err)
{
    int id = ioctl(fd, NVME_IOCTL_ID);
    if (id < 0)
        return error_system(err, errno, "--engine nvme needs an NVMe namespace");
    _Alignas(IDENTIFY_BYTES) uint8_t page[IDENTIFY_BYTES] = {0};
    struct nvme_admin_cmd command = {.opcode = OPCODE_IDENTIFY,
                                     .nsid = (uint32_t)id,
                                     .addr = (uintptr_t)page,
                                     .data_len = sizeof page};
    int rc = ioctl(fd, NVME_IOCTL_ADMIN_CMD, &command);
    if (rc)
        return error_system(err, rc < 0 ? errno : EIO,
                            "--engine nvme cannot identify the namespace (it needs root)");
    unsigned in_use = page[IDENTIFY_FORMAT_IN_USE];
    const uint8_t *format = page + IDENTIFY_FORMATS + 4 * ((in_use & 0x0f) | (in_use & 0x60) >> 1);
    if (format[0] || format[1] || format[2] < 9 || format[2] > 16)
        return error_set(err, ENOTSUP,
                         "--engine nvme cannot read a namespace formatted with metadata; use "
                         "--engine io_uring");
    nvme->namespace_id = (uint32_t)id;
    nvme->sector_shift = format[2];
    return 0;
}

static void queue_command(struct engine *engine, const struct engine_request *request,
                          uint32_t from, uint32_t bytes)
{
    struct nvme *nvme = engine->state;
    uint64_t sector = (request->offset + from) >> nvme->sector_shift;
    struct nvme_uring_cmd command = {.opcode = OPCODE_READ,
                                     .nsid = nvme->namespace_id,
                                     .addr = (uintptr_t)(request->buffer + from),
                                     .data_len = bytes,
                                     .cdw10 = (uint32_t)sector,
                                     .cdw11 = (uint32_t)(sector >> 32),
                                     .cdw12 = (bytes >> nvme->sector_shift) - 1};
    struct io_uring_sqe *sqe = ring_entry(&nvme->ring);
    memset(sqe, 0, 2 * sizeof *sqe);
    sqe->opcode = IORING_OP_URING_CMD;
    sqe->fd = nvme->ring.fd;
    sqe->flags = nvme->ring.sqe_flags;
    sqe->cmd_op = NVME_URING_CMD_IO;
    sqe->uring_cmd_flags = engine->features.registered_buffers ? IORING_URING_CMD_FIXED : 0;
    sqe->user_data = request->tag;
    memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), &command, sizeof command);
}

static void nvme_queue(struct engine *engine, const struct engine_request *request)
{
    struct nvme *nvme = engine->state;
    struct split *split = &nvme->splits[request->tag];
    *split = (struct split){.result = (int32_t)request->length};
    for (uint32_t from = 0; from < request->length; from += nvme->command_bytes) {
        uint32_t left = request->length - from;
        queue_command(engine, request, from,
                      left < nvme->command_bytes ? left : nvme->command_bytes);
        split->commands_left++;
    }
}

/* The fewest commands that must still end before any block can. */
static unsigned commands_to_wait_for(const struct engine *engine)
{
    const struct nvme *nvme = engine->state;
    unsigned least = UINT32_MAX;
    for (unsigned tag = 0; tag < engine->depth; tag++)
        if (nvme->splits[tag].commands_left && nvme->splits[tag].commands_left < least)
            least = nvme->splits[tag].commands_left;
    return least;
}

static int nvme_reap(struct engine *engine, struct engine_completion *out, unsigned least,
                     uint64_t timeout_ns)
{
    struct nvme *nvme = engine->state;
    if (engine->block_bytes > nvme->command_bytes)
        least = commands_to_wait_for(engine);
    int rc = ring_exchange(&nvme->ring, least, timeout_ns);
    if (rc)
        return rc;
    struct io_uring_cqe *cqe;
    unsigned head, seen = 0;
    int count = 0;
    io_uring_for_each_cqe(&nvme->ring.uring, head, cqe)
    {
        struct split *split = &nvme->splits[cqe->user_data];
        if (cqe->res) /* above zero, it is the drive's own status */
            split->result = cqe->res < 0 ? cqe->res : -EIO;
        if (--split->commands_left == 0)
            out[count++] = (struct engine_completion){(uint32_t)cqe->user_data, split->result};
        seen++;
    }
    io_uring_cq_advance(&nvme->ring.uring, seen);
    return count;
}

static int read_first_sector(struct engine *engine)
{
    const struct nvme *nvme = engine->state;
    struct engine_completion done = {0};
    nvme_queue(engine, &(struct engine_request){.buffer = engine->memory,
                                                .length = 1U << nvme->sector_shift});
    uint64_t deadline_ns = clock_now_ns() + TRIAL_SECONDS * NS_PER_SECOND;
    int count = 0;
    while (!count && clock_now_ns() < deadline_ns)
        count = nvme_reap(engine, &done, 1, NS_PER_SECOND);
    if (count <= 0)
        return count ? count : -ETIMEDOUT;
    return done.result < 0 ? done.result : 0;
}

/* Passthrough came in Linux 5.19, and its registered buffers and polling in 6.1. */
static int try_reading(struct engine *engine, struct error *err)
{
    int rc = read_first_sector(engine);
    if (rc && rc != -ETIMEDOUT && engine->features.registered_buffers) {
        engine->features.registered_buffers = false;
        rc = read_first_sector(engine);
    }
    return rc ? error_system(err, -rc, "NVMe passthrough%s failed",
                             engine->features.iopoll ? " with --poll (Linux 6.1)" : " (Linux 5.19)")
              : 0;
}

static int open_ring(struct engine *engine, struct error *err)
{
    struct nvme *nvme = engine->state;
    nvme->command_bytes = 1U << nvme->sector_shift;
    while (nvme->command_bytes < (16U << 20) &&
           nvme->command_bytes * 2 <= engine->most_transfer_bytes)
        nvme->command_bytes *= 2;
    uint64_t commands =
        (uint64_t)engine->depth * ((engine->block_bytes - 1) / nvme->command_bytes + 1);
    if (commands > MOST_COMMANDS)
        return error_set(err, E2BIG,
                         "--engine nvme would keep over %d commands of %s in flight; lower "
                         "--block-size or --depth",
                         MOST_COMMANDS, units_binary(nvme->command_bytes).text);
    int rc = ring_open(&nvme->ring, engine, (unsigned)commands * (engine->features.sqpoll ? 2 : 1),
                       IORING_SETUP_SQE128 | IORING_SETUP_CQE32, err);
    if (rc)
        error_prefix(err, "--engine nvme needs Linux 5.19");
    return rc;
}

static void nvme_close(struct engine *engine)
{
    struct nvme *nvme = engine->state;
    ring_close(&nvme->ring);
    free(nvme);
}

static int nvme_open(struct engine *engine, struct error *err)
{
    if (engine->write)
        return error_set(err, EROFS, "--engine nvme only reads");
    struct nvme *nvme = xcalloc(1, sizeof *nvme + engine->depth * sizeof(struct split));
    engine->state = nvme;
    int rc = identify(nvme, engine->fd, err);
    if (!rc)
        rc = open_ring(engine, err);
    if (rc) {
        free(nvme);
        return rc;
    }
    rc = try_reading(engine, err);
    if (rc)
        nvme_close(engine);
    return rc;
}

const struct engine_ops engine_nvme = {
    .name = "nvme",
    .open = nvme_open,
    .queue = nvme_queue,
    .reap = nvme_reap,
    .close = nvme_close,
};
