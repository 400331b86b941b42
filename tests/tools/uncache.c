/*
 * uncache [--all] FOLDER...: keeps dropping the files there from the page cache, until it is
 * killed. Without --all it leaves small ones, which are a store's metadata.
 */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

#include "core/alloc.h"
#include "core/clock.h"
#include "core/text.h"

static bool all;

static int drop(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)place;
    if (kind == FTW_F && (all || status->st_size > 65536)) {
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    }
    return 0;
}

int main(int argc, char **argv)
{
    all = text_equal(argv[1], "--all");
    if (argc < 2 + all) {
        fputs("usage: uncache [--all] FOLDER...\n", stderr);
        return 2;
    }
    for (;;) {
        for (int i = 1 + all; i < argc; i++)
            nftw(argv[i], drop, 32, FTW_PHYS);
        /* Small objects come round again sooner. */
        clock_sleep_until(clock_now_ns() + (all ? NS_PER_SECOND / 4 : NS_PER_SECOND));
    }
}
