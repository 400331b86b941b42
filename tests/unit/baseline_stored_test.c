/* The stored form of a run, which every release must agree on. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "suite/baseline/run_file.h"
#include "suite/baseline/summary.h"

static bool is_sound(const char *fields)
{
    json_auto_t *doc =
        unit_json(arena_printf("{'summary': {'status': 'valid', 'started': '', %s}}", fields));
    int fd = memfd_create("run", 0);
    CU_ASSERT(json_dumpfd(doc, fd, 0) == 0);
    AUTO_RUN_FILE struct run_file file = {0};
    struct error err;
    int rc = run_file_read(&file, arena_printf("/proc/self/fd/%d", fd), &err);
    close(fd);
    return rc == 0;
}

static void a_value_of_the_wrong_kind_is_damage(void)
{
    CU_ASSERT(is_sound("'regressions': 1, 'drives': [['A', 'n', '/d1', 9, 9]]"));
    CU_ASSERT(is_sound("'links': [['a>b', 'a', 'b', 9]], 'of_a_later_release': 1"));
    CU_ASSERT(!is_sound("'regressions': '1'"));
    CU_ASSERT(!is_sound("'drives': {}"));
    CU_ASSERT(!is_sound("'drives': [['A', 'n', '/d1', 9]]"));
    CU_ASSERT(!is_sound("'drives': [['A', 7, '/d1', 9, 9]]"));
    CU_ASSERT(!is_sound("'links': [['a>b', 'a', 'b', -9]]"));
}

static void setups_are_spelled_as_in_stored_runs(void)
{
    json_auto_t *json = unit_json(
        "{'block_size': 65536, 'depth': 2, 'duration': 0.5, 'engine': 'auto', 'pattern': 'random',"
        " 'poll': true, 'read_only': true, 'size': 1048576, 'threads': 4, 'verify': true,"
        " 'write_budget': 2147483648, 'congestion': 'bbr', 'copy': true, 'data_net': '10.0.0.0/8',"
        " 'net_budget': 4194304, 'streams': 3}");
    struct options options = {0};
    struct result result = {0};
    struct error err;
    CU_ASSERT(options_from_json(json, &options, &err) == 0);
    *APPEND(result.net.links) = (struct net_link){.from = "a", .to = "b"};
    struct run_summary summary = summary_of(&(struct job){.options = &options, .result = &result});
    ASSERT_TEXT(summary.outcome.drive_setup,
                "block_size=65536 depth=2 duration=0.5 engine=auto pattern=random poll read_only "
                "size=1048576 threads=4 verify write_budget=2147483648");
    ASSERT_TEXT(summary.outcome.link_setup, "congestion=bbr copy data_net=10.0.0.0/8 duration=0.5 "
                                            "net_budget=4194304 streams=3");
}

UNIT_MAIN(CASE(a_value_of_the_wrong_kind_is_damage), CASE(setups_are_spelled_as_in_stored_runs))
