/*
 * A disk that seeks, for the lab: spindle IMAGE MOUNTPOINT BYTES_PER_SECOND SEEK_MS FLUSH_MS
 *
 * Serves IMAGE as MOUNTPOINT/disk, for a loop device with --direct-io=on. One arm serves all
 * requests in order of arrival, on a clock of its own, so a late wake-up costs no throughput. A
 * request that does not follow the last one pays a seek, or a quarter of one if it is near. There
 * is no cache.
 */
#define FUSE_USE_VERSION 35
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"

#define NEAR_BYTES (4 << 20)

static pthread_mutex_t arm = PTHREAD_MUTEX_INITIALIZER;
static double bytes_per_second, seek_seconds, flush_seconds;
static uint64_t busy_until_ns;
static off_t head, image_bytes;
static int image;

/* Waits for the arm to serve a request. A size of 0 is a flush. */
static void serve(off_t offset, size_t size)
{
    uint64_t now_ns = clock_now_ns();
    pthread_mutex_lock(&arm);
    double cost = flush_seconds;
    if (size) {
        cost = (double)size / bytes_per_second;
        if (offset != head)
            cost += llabs(offset - head) < NEAR_BYTES ? seek_seconds / 4 : seek_seconds;
        head = offset + (off_t)size;
    }
    busy_until_ns = (busy_until_ns > now_ns ? busy_until_ns : now_ns) + clock_ns(cost);
    uint64_t done_ns = busy_until_ns;
    pthread_mutex_unlock(&arm);
    clock_sleep_until(done_ns);
}

static int disk_getattr(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    if (strcmp(path, "/") == 0)
        *status = (struct stat){.st_mode = S_IFDIR | 0700, .st_nlink = 2};
    else if (strcmp(path, "/disk") == 0)
        *status = (struct stat){.st_mode = S_IFREG | 0600, .st_nlink = 1, .st_size = image_bytes};
    else
        return -ENOENT;
    return 0;
}

static int disk_read(const char *path, char *data, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    (void)path, (void)file;
    serve(offset, size);
    ssize_t done = pread(image, data, size, offset);
    return done < 0 ? -errno : (int)done;
}

static int disk_write(const char *path, const char *data, size_t size, off_t offset,
                      struct fuse_file_info *file)
{
    (void)path, (void)file;
    serve(offset, size);
    ssize_t done = pwrite(image, data, size, offset);
    return done < 0 ? -errno : (int)done;
}

static int disk_fsync(const char *path, int data_only, struct fuse_file_info *file)
{
    (void)path, (void)data_only, (void)file;
    serve(0, 0);
    return 0;
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = {
        .getattr = disk_getattr, .read = disk_read, .write = disk_write, .fsync = disk_fsync};
    image = argc == 6 ? open(argv[1], O_RDWR) : -1;
    if (image < 0) {
        fputs("usage: spindle IMAGE MOUNTPOINT BYTES_PER_SECOND SEEK_MS FLUSH_MS\n", stderr);
        return 2;
    }
    image_bytes = lseek(image, 0, SEEK_END);
    bytes_per_second = strtod(argv[3], NULL);
    seek_seconds = strtod(argv[4], NULL) / 1e3;
    flush_seconds = strtod(argv[5], NULL) / 1e3;
    char *arguments[] = {argv[0], argv[2], "-f", "-o", "max_threads=16", NULL};
    return fuse_main(5, arguments, &operations, NULL);
}
