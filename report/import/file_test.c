#include "report/import/file_test.h"

#include <string.h>

void file_test_add_place(struct file_test *test, const char *place, bool folder)
{
    AUTO_FREE char *file = xasprintf("%s%s", place, folder ? "/file" : "");
    char *name = strrchr(file, '/');
    if (name && name[1] && !text_starts(file, "/dev/"))
        memcpy(name, "/f", sizeof "/f"); /* a range in the file's own name stays on one drive */
    AUTO_FREE char *drive = pasted_drive_of(file);
    if ((name && strpbrk(file, "{[*")) || (test->drive && !text_equal(test->drive, drive)))
        test->several = true;
    if (!test->drive)
        test->drive = arena_text(drive);
}

void file_test_add_rate(struct source *source, const struct file_test *test, enum io io,
                        struct printed rate, const char *direct_option)
{
    struct imported_rate figure = {
        .host = test->host,
        .path = test->several ? NULL : test->drive,
        .io = io,
        .together = test->several,
        .total = test->several,
        .maybe_cached = !test->described,
        .rate = figures_rounded(rate),
        .method = {.block_size = test->block_size,
                   .pattern = test->random ? "random" : "sequential"},
    };
    bool cached = test->described && !test->direct && !(io == IO_WRITE && test->flushed);
    if (!test->problem && !cached) {
        figures_add(source, &figure);
        return;
    }
    if (test->problem)
        error_format(source->err, 0, "%s %s", source->tool, test->problem);
    else
        error_format(source->err, 0,
                     "%s's %ss went through the page cache, so this is not the drive's rate; "
                     "measure again with %s",
                     source->tool, io_keys[io], direct_option);
    source_leave_out(source, figure.host, figure.path);
}
