/* uncache FOLDER...: keeps dropping the files there from the page cache, until it is killed. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

#include "core/alloc.h"
#include "core/clock.h"

static int drop(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)place;
    if (kind == FTW_F && status->st_size > 65536) {
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: uncache FOLDER...\n", stderr);
        return 2;
    }
    for (;;) {
        for (int i = 1; i < argc; i++)
            nftw(argv[i], drop, 32, FTW_PHYS);
        clock_sleep_until(clock_now_ns() + NS_PER_SECOND);
    }
}
