#include "drive/objects/sequence.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/file.h"
#include "core/random.h"
#include "measure/meter.h"
#include "measure/payload.h"

#define PAGE_BYTES 4096
#define PIECE_BYTES (1 << 20) /* the most that a store writes or reads in one call */
#define METADATA_BYTES 360
#define CHECKSUM_BYTES 32 /* kept with a shard, which therefore never ends on a page */
#define DATA "data"       /* a folder, with the shard in it */
#define SHARD "shard"
#define METADATA "metadata"

struct folder_name {
    char text[20];
};

static struct folder_name name_of(const struct object *object)
{
    struct folder_name name;
    snprintf(name.text, sizeof name.text, "%" PRIx64, object->number);
    return name;
}

static bool is_inline(const struct object *object)
{
    return object->shard_bytes <= OBJECT_INLINE_BYTES;
}

size_t object_buffer_bytes(uint32_t shard_bytes)
{
    return (shard_bytes < PIECE_BYTES ? shard_bytes : PIECE_BYTES) + PAGE_BYTES;
}

static struct payload_block piece_at(const struct object *object, uint64_t offset)
{
    uint64_t left = object->shard_bytes - offset;
    return (struct payload_block){.data = object->buffer,
                                  .bytes = left < PIECE_BYTES ? left : PIECE_BYTES,
                                  .key = random_mix(object->shelf->key + object->number),
                                  .offset = offset};
}

/* These three give a descriptor, or -1 with errno. */
static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int make_folder(int parent, const char *name)
{
    return mkdirat(parent, name, 0700) ? -1 : open_folder(parent, name);
}

static int make_file(int folder, const char *name, int flags)
{
    return openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC | flags, 0600);
}

int object_shelf_open(struct object_shelf *shelf, int folder, struct error *err)
{
    shelf->key = random_seed();
    shelf->temporary_fd = make_folder(folder, "temporary");
    shelf->kept_fd = shelf->temporary_fd < 0 ? -1 : make_folder(folder, "kept");
    return shelf->kept_fd < 0 ? error_system(err, errno, "cannot make a folder") : 0;
}

void object_shelf_close(const struct object_shelf *shelf)
{
    if (shelf->temporary_fd >= 0)
        close(shelf->temporary_fd);
    if (shelf->kept_fd >= 0)
        close(shelf->kept_fd);
}

/* Whole pages go past the page cache. The tail cannot, and the sync takes it along. */
static int write_shard(const struct object *object, int folder, const char *name, size_t tail_bytes)
{
    AUTO_CLOSE int fd = make_file(folder, name, 0);
    if (fd < 0)
        return -errno;
    fcntl(fd, F_SETFL, O_DIRECT); /* where it is refused, a store does without as well */
    int rc = 0;
    for (uint64_t offset = 0; offset < object->shard_bytes && !rc; offset += PIECE_BYTES) {
        struct payload_block piece = piece_at(object, offset);
        payload_stamp(&piece, 0, 0);
        rc = file_write_all(fd, piece.data, piece.bytes);
        meter_add(object->moved, 1);
    }
    fcntl(fd, F_SETFL, 0);
    if (!rc)
        rc = file_write_all(fd, object->buffer, tail_bytes);
    return !rc && fdatasync(fd) ? -errno : rc;
}

static int write_files(const struct object *object, int folder)
{
    if (is_inline(object))
        return write_shard(object, folder, METADATA, METADATA_BYTES);
    AUTO_CLOSE int data = make_folder(folder, DATA);
    int rc = data < 0 ? -errno : write_shard(object, data, SHARD, CHECKSUM_BYTES);
    if (rc)
        return rc;
    AUTO_CLOSE int fd = make_file(folder, METADATA, O_DSYNC);
    return fd < 0 ? -errno : file_write_all(fd, object->buffer, METADATA_BYTES);
}

int object_put(struct object *object, struct error *err)
{
    const struct object_shelf *shelf = object->shelf;
    struct folder_name name = name_of(object);
    AUTO_CLOSE int from = make_folder(shelf->temporary_fd, name.text);
    if (from < 0)
        return error_system(err, errno, "cannot make a folder");
    uint64_t start_ns = clock_now_ns();
    int rc = write_files(object, from);
    object->sync_ns = clock_now_ns() - start_ns;
    if (rc)
        return error_system(err, -rc, "cannot write an object");
    AUTO_CLOSE int to = make_folder(shelf->kept_fd, name.text);
    if (to < 0 || (!is_inline(object) && renameat(from, DATA, to, DATA)) ||
        renameat(from, METADATA, to, METADATA) ||
        unlinkat(shelf->temporary_fd, name.text, AT_REMOVEDIR))
        return error_system(err, errno, "cannot move an object into its folder");
    return 0;
}

/* Past the page cache. Of that, only this file's own pages are ever dropped. */
static int read_file(struct object *object, int folder, const char *name, bool holds_shard)
{
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    if (fcntl(fd, F_SETFL, O_DIRECT | O_NOATIME) && fcntl(fd, F_SETFL, O_DIRECT))
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    if (!holds_shard)
        return read(fd, object->buffer, PAGE_BYTES) < 0 ? -errno : 0;
    for (uint64_t offset = 0; offset < object->shard_bytes; offset += PIECE_BYTES) {
        struct payload_block piece = piece_at(object, offset);
        bool last = offset + piece.bytes == object->shard_bytes;
        ssize_t got = read(fd, piece.data, piece.bytes + (last ? PAGE_BYTES : 0));
        if (got < 0)
            return -errno;
        object->corrupt |= (size_t)got < piece.bytes ||
                           payload_check_sample(&piece, object->number) != PAYLOAD_INTACT;
        meter_add(object->moved, 1);
    }
    return 0;
}

int object_get(struct object *object, struct error *err)
{
    AUTO_CLOSE int folder = open_folder(object->shelf->kept_fd, name_of(object).text);
    int rc = folder < 0 ? -errno : read_file(object, folder, METADATA, is_inline(object));
    if (!rc && !is_inline(object)) {
        AUTO_CLOSE int data = open_folder(folder, DATA);
        rc = data < 0 ? -errno : read_file(object, data, SHARD, true);
    }
    return rc ? error_system(err, -rc, "cannot read an object") : 0;
}
