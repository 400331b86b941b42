#include "drive/turns.h"

#include <math.h>

/* The judge's own line: drives that keep this share of their rates alone share no limit. */
#define UNDISTURBED_SHARE 0.9

/* Whether it has a window's figures, and nothing there suggests that the others slow it. */
static bool bears_company(const struct jbod_drive *drive)
{
    return !drive->retested && !drive->write.error && !drive->read.error;
}

static size_t drives_carried(const struct jbod_node *window, enum io io)
{
    double together = 0, alone = 0, fastest = 0;
    EACH(drive, window->drives) {
        double by_itself = figure_rate(&drive->alone.io[io]);
        fastest = fmax(fastest, by_itself);
        if (by_itself > 0 && bears_company(drive)) {
            together += figure_rate(&drive->io[io]);
            alone += by_itself;
        }
    }
    if (alone <= 0)
        return 1;
    if (together >= UNDISTURBED_SHARE * alone)
        return window->drives.count;
    /* Something that they share is full at the node's total, so stay clear of that. */
    return (size_t)fmax(1, UNDISTURBED_SHARE * figure_rate(&window->io[io]) / fastest);
}

static size_t drives_at_once(const struct jbod_node *window, size_t most)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        size_t carried = figure_present(&window->io[io]) ? drives_carried(window, io) : most;
        if (carried < most)
            most = carried;
    }
    return most;
}

static bool may_share_turn(const struct jbod_node *window, const char *path)
{
    EACH(drive, window->drives)
        if (text_equal(drive->path, path))
            return bears_company(drive);
    return false;
}

struct turns turns_plan(const struct strlist *paths, const struct jbod_node *window, size_t most)
{
    struct turns turns = {0};
    struct texts *open = NULL;
    if (window)
        most = drives_at_once(window, most);
    for (size_t i = 0; i < paths->count; i++) {
        bool shares = window && may_share_turn(window, paths->items[i]);
        if (shares && (!open || open->count >= most))
            open = APPEND(turns);
        struct texts *turn = shares ? open : APPEND(turns);
        PUSH(*turn, arena_text(paths->items[i]));
    }
    return turns;
}
