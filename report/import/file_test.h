/* What iozone and elbencho share: a test of some files, with one rate for them all. */
#pragma once

#include "report/import/source.h"

struct file_test {
    const char *host;
    const char *drive; /* NULL if it is not known */
    bool several;      /* the files are on more than one drive */
    bool described;    /* the output shows the settings, so that `direct` and `flushed` hold */
    bool direct, flushed, random;
    double block_size;
    const char *problem; /* why no rate of it is a drive's: "was held back by ..." */
};

/* `place` is a test file or a device, or else a folder. It may stand for many, as d{1..4} does. */
void file_test_add_place(struct file_test *test, const char *place, bool folder);

/* Adds it as a drive's or as the node's total, or leaves it out. `direct_option` cures caching. */
void file_test_add_rate(struct source *source, const struct file_test *test, enum io io,
                        struct printed rate, const char *direct_option);
