/* How many drives take their dd-style test at once. */
#include "tests/unit/unit.h"

#include "drive/turns.h"

/* Twelve drives that do 100 alone, of which three were sampled, and `each` in the window. */
static struct jbod_node window_of(double each, struct strlist *paths)
{
    struct jbod_node window = {.write.bytes_per_second = 12 * each};
    for (int i = 0; i < 12; i++) {
        struct jbod_drive *drive = APPEND(window.drives);
        drive->path = arena_printf("/d%d", i);
        drive->write.bytes_per_second = each;
        drive->alone.write.bytes_per_second = i < 3 ? 100 : 0;
        strlist_add(paths, drive->path);
    }
    return window;
}

static void drives_that_share_no_limit_go_at_once(void)
{
    AUTO_STRLIST struct strlist paths = {0};
    struct jbod_node window = window_of(97, &paths);
    struct turns turns = turns_plan(&paths, &window, 1000);
    CU_ASSERT(turns.count == 1 && turns.items[0]->count == 12);
    CU_ASSERT(turns_plan(&paths, &window, 5).count == 3);
    CU_ASSERT(turns_plan(&paths, &window, 0).count == 12);
    CU_ASSERT(turns_plan(&paths, NULL, 1000).count == 12);
}

static void a_turn_stays_under_a_full_controller(void)
{
    AUTO_STRLIST struct strlist paths = {0};
    struct jbod_node window = window_of(40, &paths);
    struct turns turns = turns_plan(&paths, &window, 1000);
    CU_ASSERT(turns.count == 3 && turns.items[0]->count == 4);
}

static void a_suspect_has_a_turn_to_itself(void)
{
    AUTO_STRLIST struct strlist paths = {0};
    struct jbod_node window = window_of(100, &paths);
    struct jbod_drive *shaken = window.drives.items[5];
    shaken->write.bytes_per_second = 30;
    shaken->alone.write.bytes_per_second = 100;
    shaken->retested = true;
    struct turns turns = turns_plan(&paths, &window, 1000);
    CU_ASSERT_FATAL(turns.count == 2 && turns.items[1]->count == 1);
    ASSERT_TEXT(turns.items[1]->items[0], "/d5");
}

UNIT_MAIN(CASE(drives_that_share_no_limit_go_at_once), CASE(a_turn_stays_under_a_full_controller),
          CASE(a_suspect_has_a_turn_to_itself))
