/* Which run of a file counts, and which drive it belongs to. */
#include "tests/unit/import_support.h"
#include "tests/unit/unit.h"

#define DD(seconds, rate)                                                                         \
    "64+0 records in\n64+0 records out\n1000000000 bytes (1.0 GB) copied, " #seconds " s, " #rate \
    " MB/s\n"
#define FIO(jobs) "{'fio version':'fio-3.33','global options':{'direct':'1'},'jobs':[" jobs "]}"
#define JOB(group, options, bytes)                                                               \
    "{'jobname':'j','groupid':" #group ",'job options':{" options "},'read':{'io_bytes':" #bytes \
    ",'runtime':1000}}"

static void a_later_run_of_small_blocks_replaces_nothing(void)
{
    json_auto_t *dd =
        imported("$ dd if=/dev/zero of=/d/t bs=16M oflag=direct\n" DD(
                     2.5, 400) "$ dd if=/dev/zero of=/d/t bs=512 oflag=dsync\n" DD(250, 4.0),
                 "{'host':'n1'}");
    ASSERT_NEAR(number_at(dd, "drive.0.write.bytes_per_second"), 400e6, 1e-9);
    ASSERT_NEAR(number_at(dd, "drive.0.block_size"), 16 << 20, 0);

    json_auto_t *fio =
        imported_json(FIO(JOB(0, "'directory':'/d','rw':'read','bs':'1M'",
                              900) "," JOB(1, "'directory':'/d','rw':'randread'", 50)),
                      "{'host':'n1'}");
    ASSERT_NEAR(number_at(fio, "drive.0.read.bytes_per_second"), 900, 1e-9);
    ASSERT_TEXT(text_at(fio, "drive.0.pattern"), "sequential");
}

static void relative_folders_are_drives_apart(void)
{
    json_auto_t *doc =
        imported_json(FIO(JOB(0, "'directory':'d1'", 100) "," JOB(0, "'filename':'./d2/f'", 300)),
                      "{'host':'n1'}");
    ASSERT_TEXT(text_at(doc, "jbod.0.drives.0.path"), "d1");
    ASSERT_TEXT(text_at(doc, "jbod.0.drives.1.path"), "d2");
    ASSERT_NEAR(number_at(doc, "jbod.0.read.bytes_per_second"), 400, 1e-9);
}

static void a_lone_drive_needs_no_name(void)
{
    const char *alone = "{'host':'n1','direction':'write','only_file':true}";
    json_auto_t *doc = imported(DD(2.5, 400), alone);
    ASSERT_TEXT(text_at(doc, "drive.0.path"), "unnamed");
    ASSERT_CONTAINS(refusal(DD(2.5, 400), "{'host':'n1','direction':'write'}"), "--path");
    ASSERT_CONTAINS(refusal("$ dd if=/dev/zero of=t oflag=direct\n" DD(
                                2.5, 400) "$ dd if=/dev/zero of=t oflag=direct\n" DD(2.5, 400),
                            alone),
                    "--path");
}

static void iperf_by_address_keeps_its_host_s_name(void)
{
    json_auto_t *doc =
        imported_json("{'start':{'connected':[{'local_host':'10.0.0.1','remote_host':'10.0.0.2'}],"
                      "'system_info':'Linux n1 6.1','test_start':{'reverse':1}},"
                      "'end':{'sum_received':{'bytes':800,'seconds':2}}}",
                      "{}");
    ASSERT_TEXT(text_at(doc, "net.links.0.to"), "10.0.0.1");
    ASSERT_TEXT(text_at(doc, "net.links.0.to_name"), "n1");
}

static void files_cut_down_to_their_figures(void)
{
    json_auto_t *mc = imported_json("{'object':{'objectSize':64,'PUT':{'perf':{'throughput':5}},"
                                    "'GET':{'perf':{'throughput':7}}}}",
                                    "{}");
    ASSERT_NEAR(number_at(mc, "s3.operations.1.bytes_per_second"), 7, 0);

#define END "'end':{'sum_received':{'bytes':800,'seconds':2}}}"
    const char *ends = "{'host':'n1','peer':'n2'}";
    json_auto_t *iperf = imported_json("{" END, ends);
    ASSERT_NEAR(number_at(iperf, "net.links.0.bytes_per_second"), 400, 1e-9);
    ASSERT_CONTAINS(refusal_json("{" END, "{}"), "--peer");
    ASSERT_CONTAINS(refusal_json("{'start':{'test_start':{'bidir':1}}," END, ends), "--bidir");
}

UNIT_MAIN(CASE(files_cut_down_to_their_figures), CASE(a_later_run_of_small_blocks_replaces_nothing),
          CASE(relative_folders_are_drives_apart), CASE(a_lone_drive_needs_no_name),
          CASE(iperf_by_address_keeps_its_host_s_name))
