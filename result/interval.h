/* How far a measured rate can be trusted, and the one rule for failing a part. */
#pragma once

#include "result/result.h"

/* Holds the true rate 95 times in 100. Zero-initialised, it is unknown. */
struct interval {
    double low, rate, high;
    bool held_back; /* by our own CPU or by other people's traffic, so the part may do more */
};

/* Half the interval's width, as a share of the mean, for rates over equal times in a row. */
double interval_margin(const double *rates, size_t count);

/* Whether a window with this margin has measured enough. */
bool interval_is_tight(double margin);

/* Sets low_ and high_bytes_per_second from how `series`, usually the figure's own, varies. */
void figure_set_interval(struct figure *figure, const struct figure_series *series);

/* Around figure_rate(). A figure without one, of 1.0.0 or of another tool, gives a point. */
struct interval figure_interval(const struct figure *figure);

/* What two measurements of one part under one load say together. Either may be unknown. */
struct interval interval_combine(struct interval first, struct interval again);

/* The same for a drive's or a node's figure, which may be NULL, and all of its repeats. */
struct interval interval_of_repeats(const struct figure *first,
                                    const struct io_figures_list *repeats, enum io io);

/* The interval with all of it multiplied, so that it lies around `rate`. */
struct interval interval_moved_to(struct interval interval, double rate);

/* Where one measurement lies, against a line that the part has to reach. */
enum side {
    SIDE_UNKNOWN,
    SIDE_CLEAR,    /* all of the interval reaches the line */
    SIDE_DOUBTFUL, /* the line is inside it */
    SIDE_PAST,     /* all of it falls short */
};

enum side interval_side(struct interval interval, double line);

/* The sides of a part's measurements under one load. Zero-initialised, it has none. */
struct sides {
    unsigned taken, clear, past;
    bool confirmed; /* one after the first was past the line */
};

void sides_add(struct sides *sides, enum side side);

enum judgement { JUDGED_FINE, JUDGED_UNSTEADY, JUDGED_SLOW };

/*
 * A part is slow when a second measurement is past the line, and fine when more are clear than
 * past. Where there is only one, as in an imported file, that one decides.
 */
enum judgement sides_judge(const struct sides *sides);

/* Whether a run should measure the part again: it is unsteady, or slow but not confirmed. */
bool sides_need_repeat(const struct sides *sides);
