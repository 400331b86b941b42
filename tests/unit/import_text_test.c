/* The layouts of printed text that tests/e2e/import_samples.bats lacks, and mc's archive. */
#include <string.h>
#include <zip.h>

#include "report/import/scan.h"
#include "tests/unit/import_support.h"
#include "tests/unit/unit.h"

#define MIB 1048576.0
#define ALONE "{'only_file':true}"
#define RATE(path) number_at(doc, path ".bytes_per_second")

static void quantities_keep_their_rounding(void)
{
    static const struct {
        const char *text;
        double value, margin;
    } cases[] = {
        {"2.7 GiB/s", 2.7 * 1024 * MIB, 0.05 * 1024 * MIB},
        {"941 Mbits/sec", 941e6 / 8, 0.5e6 / 8},
        {"112 MBytes/sec", 112 * MIB, MIB / 2},
        {"1,024.50KB/s", 1024.5 * 1024, 0.005 * 1024},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct printed read = scan_quantity(cases[i].text, 1024);
        ASSERT_NEAR(read.value, cases[i].value, 1e-12);
        ASSERT_NEAR(read.margin, cases[i].margin, 1e-12);
    }
    struct fields fields;
    CU_ASSERT(!scan_match("2,7 GiB/s", "%q", &fields) && !scan_match("9 apples", "%q", &fields));
}

#define STREAM(id, port, peer) "[  " #id "] local 10.0.0.1 port " #port " connected " peer "\n"
#define ROW(id, times, mbits) "[" id "] " times " sec  1.00 GBytes  " #mbits " Mbits/sec"

static void iperf_directions(void)
{
    static const struct {
        const char *text, *from;
        double mbits;
    } cases[] = {
        {"Accepted connection from 10.0.0.2, port 9\n" STREAM(5, 5201, "to 10.0.0.2 port 9")
             ROW("  5", "0.00-10.00", 0.00) " sender\n" ROW("  5", "0.00-10.00", 800) " receiver\n",
         "10.0.0.2", 800},
        {"Server listening on TCP port 7000\n" STREAM(4, 7000, "with 10.0.0.2 port 9")
             ROW("  4", " 0.0- 5.0", 100) "\n" ROW("  4", " 0.0-10.0", 800),
         "10.0.0.2", 800},
        {STREAM(1, 9, "with 10.0.0.2 port 5001 (reverse)") ROW(" *1", "0.0000-10.0198", 800),
         "10.0.0.2", 800},
        {STREAM(3, 8, "with 10.0.0.2 port 5001") STREAM(4, 9, "with 10.0.0.2 port 5001")
             ROW("  3", "0.0-10.0", 300) "\n" ROW("  4", "0.0-10.0", 400),
         "10.0.0.1", 700},
        {ROW("SUM", "0.00-10.00", 900) " 7 sender\n" ROW("SUM", "0.00-10.00", 800) " receiver\n",
         "unnamed", 800},
        {"me@n1:~$ iperf3 -c n2 --get-server-output\nConnecting to host n2, port 5201\n" STREAM(
             5, 9, "to 10.0.0.2 port 5201")
             ROW("  5", "0.00-10.00", 800) " receiver\nServer output:\n"
                                           "Accepted connection from 10.0.0.1, port 9\n" ROW(
                                               "  5", "0.00-10.00", 801) " receiver\n",
         "n1", 800},
    };
    json_auto_t *bare = imported(
        STREAM(5, 5201, "to 10.0.0.2 port 9") ROW("  5", "0.00-10.00", 800) " receiver\n", ALONE);
    ASSERT_TEXT(text_at(bare, "net.links.0.from"), "10.0.0.2");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *doc = imported(cases[i].text, ALONE);
        ASSERT_TEXT(text_at(doc, "net.links.0.from"), cases[i].from);
        ASSERT_NEAR(RATE("net.links.0"), cases[i].mbits * 1e6 / 8, 1e-9);
        CU_ASSERT(!value_at(doc, "net.links.1") && !value_at(doc, "findings"));
    }
}

static void iperf_tests_that_set_no_capacity(void)
{
    json_auto_t *doc = imported(
        STREAM(5, 8, "to 10.0.0.2 port 5201")
            ROW("  5", "0.00-10.00", 800) " receiver\n" STREAM(5, 9, "to 10.0.0.2 port 5201")
                ROW("  5", "0.00-0.04", 9000) " receiver\n",
        ALONE);
    ASSERT_NEAR(RATE("net.links.0"), 1e8, 1e-9);
    CU_ASSERT(!value_at(doc, "net.links.1"));
    ASSERT_CONTAINS(text_at(doc, "findings.0.message"), "0.04 s");

    json_auto_t *both =
        imported(STREAM(5, 8, "to 10.0.0.2 port 5201") STREAM(7, 9, "to 10.0.0.2 port 5201")
                     ROW("  5][TX-C", "0.00-10.00",
                         800) " receiver\n" ROW("  7][RX-C", "0.00-10.00", 400) " receiver\n",
                 ALONE);
    ASSERT_NEAR(number_at(both, "net.duplex.0.rx.bytes_per_second"), 5e7, 1e-9);

    static const char *const cases[][2] = {
        {ROW("  3", "0.0- 1.0", 900) "\n" ROW("  3", "1.0- 2.0", 800), "no last row"},
        {ROW("  5", "0.00-10.00", 1.05) " 0.01 ms 0/9 (0%) receiver", "UDP"},
        {"$ iperf3 -c n2 -b 800M\n" ROW("  5", "0.00-10.00", 799) " receiver", "held back"},
        {ROW("  5", "0.00-3.00", 0.00) " receiver", "no count of bytes"},
        {"iperf3: error - unable to connect to server: No route to host\n", "No route"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CONTAINS(refusal(cases[i][0], ALONE), cases[i][1]);
}

#define HEADER(name, group, mode) \
    name ": (g=" #group "): rw=" mode ", bs=(R) 1024KiB-1024KiB, ioengine=libaio, iodepth=8\n"
#define JOB(name, group, jobs) name ": (groupid=" #group ", jobs=" #jobs "): err= 0: pid=7: Mon\n"
#define SIDE(side, mib) side ": IOPS=" #mib ", BW=" #mib "MiB/s (1MB/s)(1GiB/10000msec)\n"
#define TWO_DRIVES "$ fio -direct 1 --name=a --directory=/d1 --name=b --directory=/d2\n"

static void fio_layouts(void)
{
    json_auto_t *doc = imported(
        "seq: (g=0): rw=read, bs=1M-1M/1M-1M/1M-1M, ioengine=libaio, iodepth=8\n" JOB(
            "seq", 0, 1) "  read : io=1000.0MB, bw=102400KB/s, iops=100 , runt= 10000msec\n",
        ALONE);
    ASSERT_NEAR(RATE("drive.0.read"), 100 * MIB, 1e-9);
    ASSERT_TEXT(text_at(doc, "findings.0.code"), "unverified");

    json_auto_t *apart =
        imported(TWO_DRIVES HEADER("a", 0, "read") HEADER("b", 0, "read") JOB("a", 0, 1)
                     SIDE("read", 100) JOB("b", 0, 1) SIDE("mixed", 300),
                 ALONE);
    ASSERT_NEAR(number_at(apart, "jbod.0.drives.1.read.bytes_per_second"), 300 * MIB, 1e-9);
    ASSERT_NEAR(number_at(apart, "jbod.0.read.high_bytes_per_second"), 402 * MIB, 1e-9);

    json_auto_t *grouped = imported(TWO_DRIVES HEADER("a", 0, "read") HEADER("b", 0, "read")
                                        JOB("a", 0, 2) SIDE("read", 400),
                                    ALONE);
    ASSERT_NEAR(number_at(grouped, "jbod.0.read.bytes_per_second"), 400 * MIB, 1e-9);
    CU_ASSERT(!value_at(grouped, "drive") && !value_at(grouped, "jbod.0.drives"));

    json_auto_t *partly = imported(
        JOB("a", 0, 1) SIDE("write", 100) JOB("b", 1, 1) SIDE("read", 7) SIDE("write", 3), ALONE);
    ASSERT_NEAR(number_at(partly, "drive.0.write.bytes_per_second"), 100 * MIB, 1e-9);
    ASSERT_TEXT(text_at(partly, "findings.0.code"), "left-out");

    static const char *const cases[][2] = {
        {"$ fio --name=a\n" HEADER("a", 0, "read") JOB("a", 0, 1) SIDE("read", 9), "buffered"},
        {"$ fio --name=a\n" SIDE("read", 9), "buffered"},
        {HEADER("a", 0, "read"), "ends before its results"},
        {JOB("a", 0, 1) SIDE("read", 100) "Run status group 0 (all jobs):\n"
                                          "READ: bw=200MiB/s (210MB/s), io=2000MiB (2097MB)\n",
         "not the lines of all its jobs"},
    };
    ASSERT_CONTAINS(refusal(sample("no-figures.txt"), ALONE), "No such file");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CONTAINS(refusal(cases[i][0], ALONE), cases[i][1]);
}

static void fio_jobs_that_wait_are_not_added(void)
{
#define WRITER(name, options)                                             \
    "{'jobname':'" name "','job options':{'direct':'1','directory':'/d'," \
    "'rw':'write'" options "},'write':{'io_bytes':3000,'runtime':30000}}"
    static const struct {
        const char *jobs;
        double rate;
    } cases[] = {
        {WRITER("a", "") "," WRITER("b", ",'wait_for':'a'"), 100},
        {WRITER("a", ",'startdelay':'1m'") "," WRITER("b", "") "," WRITER("c",
                                                                          ",'startdelay':'60'"),
         200},
        {WRITER("a", "") "," WRITER("b", ",'startdelay':'10'"), 150},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = xasprintf("{'fio version':'fio-3.33','jobs':[%s]}", cases[i].jobs);
        json_auto_t *doc = imported_json(text, "{'host':'n1'}");
        ASSERT_NEAR(RATE("drive.0.write"), cases[i].rate, 1e-9);
    }
}

static void warp_layouts(void)
{
    json_auto_t *doc =
        imported("Operation: GET (500). Ran 10s. Size: 1000 bytes. Hosts: 2.\n"
                 "Throughput by host:\n * http://a:9000: Avg: 1.00 MB/s, 5.00 obj/s\n"
                 "\t- Average: 7.00 MiB/s, 7.00 obj/s\n"
                 "Throughput:\n* Average: 3.00 MB/s, 9.00 obj/s\n",
                 ALONE);
    ASSERT_NEAR(RATE("s3.operations.0"), 3 * MIB, 1e-9);
    ASSERT_NEAR(number_at(doc, "s3.object_size"), 1000, 0);
    ASSERT_TEXT(text_at(doc, "s3.operations.0.endpoints.0.endpoint"), "http://a:9000");

    json_auto_t *failing = imported("Report: PUT. Concurrency: 8. Ran: 10s\n"
                                    " * Average: 100.00 MiB/s, 10.00 obj/s\n * Errors: 25\n"
                                    "Report: Total. Concurrency: 8. Ran: 10s\n"
                                    " * Average: 900.00 MiB/s, 90.00 obj/s\n",
                                    ALONE);
    ASSERT_NEAR(number_at(failing, "s3.operations.0.bytes_per_second"), 75 * MIB, 1e-9);
    ASSERT_TEXT(text_at(failing, "s3.workload"), "mixed");
    CU_ASSERT(!value_at(failing, "s3.operations.1"));
    json_auto_t *first = imported("Operation: STAT\n * 5.00 obj/s (59.9s)\n", ALONE);
    ASSERT_NEAR(number_at(first, "s3.operations.0.objects_per_second"), 5, 0);
    ASSERT_CONTAINS(refusal("Skipping PUT too few samples.\n", ALONE), "run it for longer");
}

static void mc_layouts(void)
{
    json_auto_t *doc =
        imported("│ Node │ Path │ Read │ Write │\n│ a:9000 │ /d1 │ 2.0 GiB/s │ 200 MiB/s │\n"
                 "│ Node │ Path │ Read │ Write │\n│ b:9000 │ /d1 │ ✗ │ ✗ │ Err: faulty │\n"
                 "NODE RX TX\nhttp://a:9000 1 MiB/s 1 MiB/s\nNODE RX TX\n"
                 "http://a:9000 9 MiB/s 9 MiB/s\nENDPOINT RX TX\nhttp://c:9000 1 MiB/s 1 MiB/s\n"
                 "PUT: 5.0 MiB/s, 1,280 objs/s\nGET: 6.0 MiB/s, 1,536 objs/s\n"
                 "PUT:\n * http://a:9000: 5.0 MiB/s 1,280 objs/s\n",
                 "{}");
    ASSERT_NEAR(RATE("jbod.0.drives.0.write"), 200 * MIB, 1e-9);
    ASSERT_TEXT(text_at(doc, "jbod.1.drives.0.read.error"), "faulty");
    ASSERT_NEAR(RATE("net.nodes.0.rx"), 9 * MIB, 1e-9);
    CU_ASSERT(!value_at(doc, "net.nodes.1"));
    ASSERT_NEAR(number_at(doc, "s3.operations.0.endpoints.0.objects_per_second"), 1280, 0);
    ASSERT_CONTAINS(refusal("NetPerf: ✗ (Err: not distributed)\n", ALONE), "not distributed");
}

#define SIZES "kB reclen write rewrite read reread\n1024 4 1 2 3 4\n1024 1024 10 20 30 40\n"
#define PHASE \
    "OPERATION RESULT TYPE FIRST DONE LAST DONE\nREAD Elapsed ms : 1 2\nThroughput MB/s : 9 8\n"

static void iozone_and_elbencho(void)
{
    json_auto_t *doc = imported("Command line used: iozone -aI -f /d/t\n" SIZES, ALONE);
    ASSERT_NEAR(RATE("drive.0.read"), 30 * 1024, 1e-9);
    json_auto_t *random = imported("Command line used: iozone -a -I -i 0 -i 2\n" SIZES, ALONE);
    CU_ASSERT(value_at(random, "drive.0.write") && !value_at(random, "drive.0.read"));
    json_auto_t *flushed = imported("Command line used: iozone -a -e\n" SIZES, ALONE);
    CU_ASSERT(value_at(flushed, "drive.0.write") && !value_at(flushed, "drive.0.read"));

    json_auto_t *one = imported("$ elbencho -r --direct --csvfile /tmp/c /d/f[1-4]\n" PHASE, ALONE);
    ASSERT_TEXT(text_at(one, "drive.0.path"), "/d");
    ASSERT_NEAR(number_at(one, "drive.0.read.bytes_per_second"), 8e6, 1e-9);
    json_auto_t *many = imported("$ elbencho -r --direct -n 1 /mnt/d{1..4}\n" PHASE, ALONE);
    CU_ASSERT(value_at(many, "jbod.0.read") != NULL);

    static const char *const cases[][2] = {
        {"Command line used: iozone -a\n" SIZES, "-I"},
        {"Command line used: iozone -aI\nOPS Mode. Output is in operations per second.\n" SIZES,
         "-O"},
        {"$ elbencho -r /d/f\n" PHASE, "--direct"},
        {"LAST DONE\nREAD Elapsed ms : 1 2\nObjects/s : 1 1\nThroughput MiB/s : 9 8\n", "S3"},
        {"$ elbencho -r --direct --hosts a,b /d/f\n" PHASE, "several machines"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CONTAINS(refusal(cases[i][0], ALONE), cases[i][1]);
}

#define DD                                                    \
    " dd if=/dev/zero of=/d/t oflag=direct\n1+0 records in\n" \
    "1+0 records out\n1000000000 bytes (1.0 GB) copied, 2.5 s, 400 MB/s\n"

static void prompts_name_their_hosts(void)
{
    static const char *const cases[][2] = {
        {"n1:/mnt #" DD, "n1"},         {"[n1 ~]$" DD, "n1"},
        {"(venv) n1:~$ sudo" DD, "n1"}, {"n1%" DD, "n1"},
        {"bash-5.1#" DD, "unnamed"},    {"/ #" DD, "unnamed"},
        {"Example: run" DD, "unnamed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *doc = imported(cases[i][0], ALONE);
        ASSERT_TEXT(text_at(doc, "drive.0.host"), cases[i][1]);
    }
    ASSERT_CONTAINS(refusal("$ ssh n1" DD "$ ssh n2" DD, ALONE), "--host");
    json_auto_t *twice = imported("$" DD "$" DD, ALONE);
    ASSERT_TEXT(text_at(twice, "findings.0.code"), "superseded");
}

/* What becomes of an archive of `count` entries of blanks, without its last `cut` bytes. */
static const char *archive_refusal(const char *suffix, int count, size_t bytes, size_t cut)
{
    static struct error err;
    AUTO_FREE char *blanks = memset(xmalloc(bytes), ' ', bytes);
    zip_source_t *buffer = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_source_keep(buffer);
    zip_t *archive = zip_open_from_source(buffer, ZIP_TRUNCATE, NULL);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *name = xasprintf("%d%s", i, suffix);
        zip_file_add(archive, name, zip_source_buffer(archive, blanks, bytes, 0), 0);
    }
    CU_ASSERT(zip_close(archive) == 0 && zip_source_open(buffer) == 0);
    static char packed[1 << 17];
    size_t length = (size_t)zip_source_read(buffer, packed, sizeof packed);
    zip_source_close(buffer);
    zip_source_free(buffer);
    json_auto_t *doc = json_object();
    return import_bytes(packed, length - cut, "{}", doc, &err) < 0 ? err.text : "accepted";
}

static void archives_have_limits(void)
{
    ASSERT_CONTAINS(archive_refusal(".json", 65, 1, 0), "limit of 64 entries");
    ASSERT_CONTAINS(archive_refusal(".json", 3, 11 << 20, 0), "limit of 32 MiB");
    ASSERT_CONTAINS(archive_refusal(".zip", 1, 1, 0), "without the .json file");
    ASSERT_CONTAINS(archive_refusal(".json", 1, 1, 30), "cut short");
}

UNIT_MAIN(CASE(quantities_keep_their_rounding), CASE(iperf_directions),
          CASE(iperf_tests_that_set_no_capacity), CASE(fio_layouts),
          CASE(fio_jobs_that_wait_are_not_added), CASE(warp_layouts), CASE(mc_layouts),
          CASE(iozone_and_elbencho), CASE(prompts_name_their_hosts), CASE(archives_have_limits))
