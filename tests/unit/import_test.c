/* Every text form of the other tools' output. Real runs are in tests/e2e/import.bats. */
#include <stdlib.h>
#include <string.h>

#include "report/import/import.h"
#include "tests/unit/import_support.h"
#include "tests/unit/unit.h"

#define GIB 1073741824.0
#define MIB 1048576.0
#define LABELLED "{'host':'n1','path':'/mnt/d1','direction':'write'}"
#define RECORDS "64+0 records in\n64+0 records out\n"
#define SUMMARY "1073741824 bytes (1.1 GB, 1.0 GiB) copied, 2.5 s, 429 MB/s\n"
#define DD RECORDS SUMMARY

static void dd_in_every_language(void)
{
    static const char *const outputs[] = {
        DD,
        SUMMARY,
        "64+0 Datensätze ein\n64+0 Datensätze aus\n"
        "1073741824 Bytes (1,1 GB, 1,0 GiB) kopiert, 2,5 s, 429 MB/s",
        "64+0 enregistrements lus\n64+0 enregistrements écrits\n"
        "1073741824 octets (1,1 GB) copiés, 2,5\u00a0s, 429 MB/s\n",
        "64+0 записей получено\n64+0 записей отправлено\n"
        " скопировано 1073741824 байта (1,1 GB), 2,5 c, 429 MB/c\n",
        "记录了64+0 的读入\n记录了64+0 的写出\n1073741824字节（1.1 GB）已复制，2.5 秒，429 MB/秒\n",
        "64+0 レコード入力\n64+0 レコード出力\n"
        "1073741824 バイト (1.1 GB) コピーされました、 2.5 秒、 429 MB/秒\n",
        RECORDS "1073741824 bytes (1.0GB) copied, 2.500000 seconds, 409.6MB/s\n",
        "\r536870912 bytes (537 MB, 512 MiB) copied, 1 s, 537 MB/s"
        "\r1056964608 bytes (1.1 GB, 1008 MiB) copied, 2 s, 528 MB/s\n" DD,
        "dd: warning: partial read (8192 bytes); suggest iflag=fullblock\n" DD,
    };
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        json_auto_t *doc = imported(outputs[i], LABELLED);
        ASSERT_NEAR(number_at(doc, "drive.0.write.bytes_per_second"), GIB / 2.5, 1e-9);
        ASSERT_TEXT(text_at(doc, "drive.0.imported"), "dd");
        ASSERT_TEXT(text_at(doc, "findings.0.code"), "unverified");
    }
    json_auto_t *doc = imported(RECORDS "512 bytes copied, 6,4e-05 s, 8,0 MB/s\n", LABELLED);
    ASSERT_NEAR(number_at(doc, "drive.0.write.bytes_per_second"), 8e6, 1e-9);
}

static void dd_session_answers_everything(void)
{
    json_auto_t *doc = imported(
        "\033]0;root@n1: ~\a\033[01;32mroot@n1\033[00m:~# dd if=/dev/zero of=/mnt/d1/t \\\n"
        "> bs=16M count=64 oflag=direct\n" DD
        "[me@n1 ~]$ sudo dd if=/mnt/d1/t of=/dev/null iflag=fullblock,direct 2>&1 | tee x\n" RECORDS
        "1073741824 bytes (1.1 GB, 1.0 GiB) copied, 1 s, 1.1 GB/s\n"
        "root@n2:~# time busybox dd if=/dev/zero of='/mnt/my disk/t' bs=16M conv=fsync\n" RECORDS
        "real\t1m4.000s\nuser\t0m0.001s\n",
        "{'host':'other','path':'/other','direction':'read'}");
    ASSERT_TEXT(text_at(doc, "drive.0.host"), "n1");
    ASSERT_TEXT(text_at(doc, "drive.0.path"), "/mnt/d1");
    ASSERT_NEAR(number_at(doc, "drive.0.block_size"), 16 * MIB, 0);
    ASSERT_NEAR(number_at(doc, "drive.0.write.bytes_per_second"), GIB / 2.5, 1e-9);
    ASSERT_NEAR(number_at(doc, "drive.0.read.bytes_per_second"), GIB, 1e-9);
    ASSERT_TEXT(text_at(doc, "drive.1.host"), "n2");
    ASSERT_TEXT(text_at(doc, "drive.1.path"), "/mnt/my disk");
    ASSERT_NEAR(number_at(doc, "drive.1.write.bytes_per_second"), 16 * MIB, 1e-9);
    CU_ASSERT(!value_at(doc, "drive.2") && !value_at(doc, "findings"));
}

static void dd_is_never_guessed_at(void)
{
    static const char *const cases[][3] = {
        {DD, "{}", "--host"},
        {DD, "{'host':'n1'}", "--path"},
        {DD, "{'host':'n1','path':'/d'}", "--direction"},
        {"me@laptop:~$ ssh n1 dd if=/dev/zero of=/d/t oflag=direct\n" DD, "{}", "--host"},
        {"me@laptop:~$ cat dd.txt\n" DD, "{'path':'/d','direction':'read'}", "--host"},
        {"[root@localhost ~]# dd if=/dev/zero of=/d/t oflag=direct\n" DD, "{}", "--host"},
        {"me@n1:~$ dd if=/dev/zero of=t oflag=direct\n" DD, "{}", "--path"},
        {"me@n1:~$ dd if=/dev/zero of=/mnt/d$i/t oflag=direct\n" DD, "{}", "--path"},
        {"me@n1:~$ dd if=/a/t of=/b/t iflag=direct oflag=direct\n" DD, "{}", "--direction"},
        {"$ dd if=/dev/zero of=/d/t bs=16M conv=sync\n" DD, LABELLED, "oflag=direct"},
        {"$ dd if=/dev/zero of=/d/t count=99 conv=fsync\n^C" DD, LABELLED, "oflag=direct"},
        {"$ dd if=/d/t of=/dev/null oflag=direct\n" DD, LABELLED, "iflag=direct"},
        {"$ dd if=/dev/zero of=/dev/null\n" DD, LABELLED, "no file on a drive"},
        {DD DD, LABELLED, "several runs"},
        {"536870912 bytes (537 MB, 512 MiB) copied, 1 s, 537 MB/s", LABELLED, "progress"},
        {RECORDS, LABELLED, "`time`"},
        {RECORDS "1073741824 bytes (1.1 GB) copied, 25 s, 429 MB/s\n", LABELLED, "damaged"},
        {"dd: failed to open '/d/t': Permission denied\n", LABELLED, "Permission denied"},
        {"", LABELLED, "standard error"},
        {DD, "{'host':'a\\u001b[2J','path':'/d','direction':'read'}", "not printable"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CONTAINS(refusal(cases[i][0], cases[i][1]), cases[i][2]);
}

static void dd_error_above_a_summary_is_no_figure(void)
{
    json_auto_t *doc = imported("dd: error writing '/mnt/d1/t': Input/output error\n" DD, LABELLED);
    CU_ASSERT(!value_at(doc, "drive.0.write.bytes_per_second"));
    ASSERT_CONTAINS(text_at(doc, "drive.0.write.error"), "Input/output error");
    ASSERT_TEXT(text_at(doc, "findings.0.code"), "io-error");
    CU_ASSERT(doc_bool(doc, "incomplete"));
}

static void labels_beat_the_pattern_and_the_options(void)
{
    struct import_options options = {.host = "all",
                                     .name_pattern = "{host}-{path}.{direction}*.txt"};
    struct result result = {0};
    struct error err;
    const char *file;
    AUTO_TEXT struct text raw = {0};
    text_add(&raw, DD);
    CU_ASSERT(import_split_argument("path=/mnt/x:a:b/node-1-d7.read2.txt", &options, &file, &err) ==
              0);
    ASSERT_TEXT(file, "a:b/node-1-d7.read2.txt");
    CU_ASSERT(import_file(file, &raw, &options, &result, &err) == 0);
    json_auto_t *doc = result_to_json(&result);
    ASSERT_TEXT(text_at(doc, "drive.0.host"), "node-1");
    ASSERT_TEXT(text_at(doc, "drive.0.path"), "/mnt/x");
    CU_ASSERT(value_at(doc, "drive.0.read") != NULL);

    CU_ASSERT(import_split_argument("./host=a:b", &options, &file, &err) == 0);
    ASSERT_TEXT(file, "./host=a:b");
    static const char *const bad[] = {"host=a,op=read:f", "direction=up:f", "host=:f", "host=a:"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CU_ASSERT(import_split_argument(bad[i], &options, &file, &err) == -EINVAL);

    const struct opt_group groups[] = {{"", import_options}, {0}};
    static const char *const patterns[] = {"{disk}", "{host}{host}", "{host", "plain.txt"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        CU_ASSERT(!opt_find(groups, "name-pattern")->parse(patterns[i], &err));
}

static void dperf_tables(void)
{
    json_auto_t *doc = imported(sample("dperf-verbose.txt"), "{}");
    ASSERT_TEXT(text_at(doc, "jbod.0.host"), "node1");
    ASSERT_TEXT(text_at(doc, "jbod.0.drives.0.path"), "/mnt/drive2");
    ASSERT_NEAR(number_at(doc, "jbod.0.drives.0.write.bytes_per_second"), 1.1 * GIB, 1e-9);
    ASSERT_NEAR(number_at(doc, "jbod.0.drives.1.write.bytes_per_second"), 980 * MIB, 1e-9);
    ASSERT_NEAR(number_at(doc, "jbod.0.read.bytes_per_second"), 4.5 * GIB, 1e-9);

    json_auto_t *old = imported("\033[94;100m PATH   READ       WRITE \033[0m\n"
                                " /d2  200 MiB/s  100 MiB/s\n /d1  190 MiB/s  90 MiB/s\n",
                                "{'host':'n1'}");
    ASSERT_NEAR(number_at(old, "jbod.0.drives.1.write.bytes_per_second"), 90 * MIB, 1e-9);
    ASSERT_NEAR(number_at(old, "jbod.0.read.bytes_per_second"), 390 * MIB, 1e-9);

    static const char *const totals[] = {
        "│ TotalREAD │ TotalWRITE │\n│ 4.0 GiB/s │ 2.0 GiB/s │\n",
        "│ TotalWRITE │ TotalREAD │\n│ 2.0 GiB/s │ 4.0 GiB/s │\n",
        "Aggregate READs: 4.0 GiB/s\nAggregate WRITEs: 2.0 GiB/s\n",
    };
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        json_auto_t *total = imported(totals[i], "{'host':'n1'}");
        ASSERT_NEAR(number_at(total, "jbod.0.write.bytes_per_second"), 2 * GIB, 1e-9);
        ASSERT_NEAR(number_at(total, "jbod.0.read.bytes_per_second"), 4 * GIB, 1e-9);
        ASSERT_CONTAINS(refusal(totals[i], "{}"), "--host");
    }
}

static void dperf_other_cases(void)
{
    json_auto_t *failed =
        imported("│ PATH │ WRITE │ READ │ │\n│ /d1 │ 1.0 GiB/s │ 2.0 GiB/s │ ✓ │\n"
                 "│ /d2 │ - │ - │ read-only file system │\n",
                 "{'host':'n1'}");
    ASSERT_TEXT(text_at(failed, "jbod.0.drives.1.write.error"), "read-only file system");
    ASSERT_TEXT(text_at(failed, "findings.0.path"), "/d2");
    CU_ASSERT(!value_at(failed, "findings.1") && value_at(failed, "jbod.0.read.error"));

    json_auto_t *serial = imported("a@n1:~$ ./dperf -v --serial --write-only /d{1..2}\n"
                                   "│ PATH │ WRITE │ READ │ │\n│ /d1 │ 1.0 GiB/s │ 0 B/s │ ✓ │\n"
                                   "│ TotalWRITE │ TotalREAD │\n│ 1.0 GiB/s │ 0 B/s │\n",
                                   "{}");
    ASSERT_NEAR(number_at(serial, "drive.0.write.bytes_per_second"), GIB, 1e-9);
    CU_ASSERT(!value_at(serial, "jbod") && !value_at(serial, "drive.0.read"));

    json_auto_t *shown = imported(sample("dperf-display.txt"), "{'host':'n1'}");
    ASSERT_NEAR(number_at(shown, "jbod.0.drives.1.read.bytes_per_second"), 900 * MIB, 1e-9);
    ASSERT_NEAR(number_at(shown, "jbod.0.write.bytes_per_second"), 1.5 * GIB, 1e-9);

    ASSERT_CONTAINS(refusal("│ PATH │ WRITE │ READ │ │\n│ /d1 │ 1.0 GiB/s │ 2.", "{'host':'n'}"),
                    "cut or damaged");
    ASSERT_CONTAINS(
        refusal("│ /d1 │ 1.0 GiB/s │ 2.0 GiB/s │ ✓ │\n│ TotalWRITE │ TotalREAD │\n", "{}"),
        "cut or damaged");
}

#define FIO(global, jobs) \
    "{'fio version':'fio-3.33','global options':{" global "},'jobs':[" jobs "]"
#define JOB(group, options, side)                                                                  \
    "{'jobname':'j','groupid':" #group ",'error':0,'elapsed':3,'job options':{" options "},'" side \
    "':{'io_bytes':4096000,'io_kbytes':4000,'runtime':2000}}"
#define DIRECT "'direct':'1'"

static void fio_one_drive(void)
{
    json_auto_t *doc = imported(sample("fio.json"), "{}");
    ASSERT_TEXT(text_at(doc, "drive.0.host"), "node1");
    ASSERT_TEXT(text_at(doc, "drive.0.path"), "/mnt/drive1");
    ASSERT_NEAR(number_at(doc, "drive.0.write.bytes_per_second"), 2 * GIB / 4, 1e-9);
    ASSERT_NEAR(number_at(doc, "drive.0.read.bytes_per_second"), GIB / 2, 1e-9);
    ASSERT_NEAR(number_at(doc, "drive.0.depth"), 16, 0);

    json_auto_t *old = imported_json("{'fio version':'fio-2.2.8','jobs':[{'jobname':'j','read':"
                                     "{'io_bytes':4000,'runtime':2000},'x':1,'x':2}]}",
                                     LABELLED);
    ASSERT_NEAR(number_at(old, "drive.0.read.bytes_per_second"), 2048000, 1e-9);
    ASSERT_TEXT(text_at(old, "findings.0.code"), "unverified");

    json_auto_t *failed = imported_json(
        FIO(DIRECT, "{'jobname':'j','error':5,'write':{'io_bytes':9,'runtime':1}}") "}", LABELLED);
    ASSERT_CONTAINS(text_at(failed, "drive.0.write.error"), "Input/output error");
    CU_ASSERT(doc_bool(failed, "incomplete"));
}

static void fio_many_drives(void)
{
    json_auto_t *together =
        imported_json(FIO(DIRECT, JOB(0, "'filename':'/dev/sdb'",
                                      "read") "," JOB(1, "'directory':'/d2/'", "read")) "}",
                      LABELLED);
    ASSERT_TEXT(text_at(together, "jbod.0.drives.0.path"), "/dev/sdb");
    ASSERT_TEXT(text_at(together, "jbod.0.drives.1.path"), "/d2");
    ASSERT_NEAR(number_at(together, "jbod.0.read.bytes_per_second"), 4096000, 1e-9);

    AUTO_FREE char *longer = xstrdup(FIO(
        DIRECT, JOB(0, "'directory':'/d1'", "read") "," JOB(1, "'directory':'/d2'", "read")) "}");
    strstr(longer, "'elapsed':3")[strlen("'elapsed':")] = '5';
    json_auto_t *in_turn = imported_json(longer, LABELLED);
    CU_ASSERT(value_at(in_turn, "drive.1") && !value_at(in_turn, "jbod"));

    static const char *const sums[] = {
        FIO(DIRECT, JOB(0, "'filename':'/dev/sdb:/dev/sdc'", "read")) "}",
        FIO(DIRECT, JOB(0, "'filename':'/dev/sdc'", "read")) ",'disk_util':[{},{}]}",
    };
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        json_auto_t *sum = imported_json(sums[i], LABELLED);
        ASSERT_NEAR(number_at(sum, "jbod.0.read.bytes_per_second"), 2048000, 1e-9);
        CU_ASSERT(!value_at(sum, "drive") && !value_at(sum, "jbod.0.drives"));
    }

    json_auto_t *remote = imported_json(
        "{'fio version':'fio-3.33','global options':[{'hostname':'a','direct':'1'}],"
        "'client_stats':[{'jobname':'j','hostname':'a','job options':{'directory':'/d'},"
        "'read':{'io_bytes':8,'io_kbytes':0,'runtime':1}},{'jobname':'All clients'}]}",
        "{}");
    ASSERT_TEXT(text_at(remote, "drive.0.host"), "a");
}

static void fio_runs_that_are_not_drive_figures(void)
{
    static const char *const cases[][2] = {
        {FIO("", JOB(0, "'rw':'read'", "read")) "}", "--direct=1"},
        {FIO(DIRECT, JOB(0, "'direct':'0'", "read")) "}", "buffered"},
        {FIO(DIRECT, JOB(0, "'ioengine':'null'", "read")) "}", "engine null"},
        {FIO(DIRECT, JOB(0, "'rate':'1m'", "read")) "}", "--rate"},
        {FIO(DIRECT, JOB(0, "", "read") "," JOB(0, "", "write")) "}", "--stonewall"},
        {FIO(DIRECT, "{'jobname':'j','read':{'io_bytes':1},'write':{'io_bytes':1}}") "}", "--rw"},
        {FIO(DIRECT, "") "}", "no job"},
        {FIO(DIRECT, JOB(0, "", "read")), "cut short"},
        {"All clients: (groupid=0, jobs=2): err= 0\n", "--output-format=json"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CONTAINS(refusal_json(cases[i][0], LABELLED), cases[i][1]);
}

#define START(remote, role, settings)                                      \
    "{'connected':[{'local_host':'10.0.0.1','remote_host':'" remote "'}]," \
    "'system_info':'Linux n1 6.1'," role ",'test_start':{'num_streams':1," settings "}}"
#define CLIENT(settings) START("10.0.0.2", "'connecting_to':{'host':'n2'}", settings)
#define END "{'sum_sent':{'bytes':990,'seconds':1},'sum_received':{'bytes':800,'seconds':2}}"
#define IPERF(start) "{'start':" start ",'end':" END "}\n"

static void iperf_directions(void)
{
    static const char *const cases[][3] = {
        {IPERF(CLIENT("'reverse':0")), "n1", "n2"},
        {IPERF(CLIENT("'reverse':1")), "n2", "n1"},
        {IPERF(CLIENT("'x':-nan,'y':inf")) IPERF(CLIENT("'x':nan,'y':inf")), "n1", "n2"},
        {IPERF(START(
             "::ffff:10.0.0.2", "'accepted_connection':{}",
             "'reverse':0")) "{'start':"
                             "{'connected':[]},'error':'interrupt - the server has terminated'}",
         "10.0.0.2", "10.0.0.1"},
        {"{'event':'start','data':" CLIENT("'reverse':0") "}\n{'event':'end','data':" END "}", "n1",
         "n2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *doc = imported_json(cases[i][0], "{}");
        ASSERT_TEXT(text_at(doc, "net.links.0.from"), cases[i][1]);
        ASSERT_TEXT(text_at(doc, "net.links.0.to"), cases[i][2]);
        ASSERT_NEAR(number_at(doc, "net.links.0.bytes_per_second"), 400, 1e-9);
        CU_ASSERT(!value_at(doc, "net.links.1") && !value_at(doc, "net.links.0.loopback"));
    }
}

static void iperf_runs_that_are_not_nic_figures(void)
{
    json_auto_t *both = imported(sample("iperf3-bidir.json"), "{'peer':'node2'}");
    ASSERT_TEXT(text_at(both, "net.links.0.to"), "node2");
    ASSERT_NEAR(number_at(both, "net.links.0.bytes_per_second"), 1.1e9, 1e-9);
    ASSERT_NEAR(number_at(both, "net.duplex.0.rx.bytes_per_second"), 0.9e9, 1e-9);
    CU_ASSERT(json_is_true(value_at(both, "net.links.1.duplex")));

    json_auto_t *self =
        imported_json(IPERF(START("10.0.0.1", "'x':0", "'reverse':0")), "{'host':'a','peer':'b'}");
    CU_ASSERT(json_is_true(value_at(self, "net.links.0.loopback")));

    static const char *const cases[][2] = {
        {IPERF(CLIENT("'protocol':'UDP'")), "UDP"},
        {IPERF(CLIENT("'target_bitrate':3200")), "-b"},
        {"{'start':{'connected':[]},'end':{},'error':'Connection refused'}", "Connection refused"},
        {"{'start':" CLIENT("'reverse':1") ",'end':{}}", "no count of bytes"},
        {"[  5] 0.00-1.00 sec 1.12 GBytes 9.60 Gbits/sec 0 sender\n", "no last row"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CONTAINS(refusal_json(cases[i][0], "{}"), cases[i][1]);
    ASSERT_CONTAINS(refusal_json(IPERF(CLIENT("'reverse':0")), "{'host':'n2'}"), "both ends");
}

static void mc_merged_and_one_for_each_test(void)
{
    json_auto_t *doc = imported(sample("mc.json"), "{'host':'other','path':'/other'}");
    ASSERT_TEXT(text_at(doc, "jbod.1.host"), "node2");
    ASSERT_TEXT(text_at(doc, "jbod.1.drives.1.path"), "/mnt/drive2");
    ASSERT_NEAR(number_at(doc, "jbod.1.drives.1.read.bytes_per_second"), 2.1e9, 1e-9);
    ASSERT_NEAR(number_at(doc, "jbod.0.write.bytes_per_second"), 2.1e9, 1e-9);
    ASSERT_TEXT(text_at(doc, "net.nodes.1.host"), "node2");
    ASSERT_NEAR(number_at(doc, "net.nodes.1.tx.bytes_per_second"), 2.8e9, 1e-9);
    CU_ASSERT(json_is_true(value_at(doc, "net.nodes.1.tx.duplex")));
    ASSERT_TEXT(text_at(doc, "s3.clients"), "builtin");
    ASSERT_NEAR(number_at(doc, "s3.operations.1.bytes_per_second"), 5e9, 1e-9);
    ASSERT_NEAR(number_at(doc, "s3.operations.1.first_byte_ns.p50"), 9e6, 0);

    json_auto_t *merged = json_loads(sample("mc.json"), 0, NULL);
    json_t *test;
    AUTO_TEXT struct text apart = {0};
    const char *name;
    json_object_foreach(merged, name, test) {
        json_auto_t *one = json_pack("{sO}", name, test);
        doc_dump(one, false, &apart);
    }
    json_auto_t *again = imported(apart.data, "{}");
    CU_ASSERT(json_equal(doc, again));
}

static void mc_cannot_have_sent_more_than_arrived(void)
{
    json_auto_t *doc = imported_json("{'nodeResults':[{'endpoint':'a:9000','tx':30,'rx':12},"
                                     "{'endpoint':'b:9000','tx':18,'rx':12}]}",
                                     "{}");
    ASSERT_NEAR(number_at(doc, "net.nodes.0.tx.bytes_per_second"), 30, 0);
    ASSERT_NEAR(number_at(doc, "net.nodes.0.tx.sustained_bytes_per_second"), 15, 1e-9);
}

static void mc_failures_and_shared_machines(void)
{
    json_auto_t *doc = imported_json(
        "{'drive':{'servers':[{'endpoint':'https://[fd00::1]:9000','perf':[{'path':'/d1',"
        "'readThroughput':5,'writeThroughput':5,'error':'drive not found'}]},"
        "{'endpoint':'b:9000','error':'offline'}]},"
        "'network':{'servers':[{'endpoint':'b:9000','perf':{'tx':0,'rx':0}}]}}",
        "{}");
    ASSERT_TEXT(text_at(doc, "jbod.0.host"), "fd00::1");
    CU_ASSERT(!value_at(doc, "jbod.0.drives.0.read.bytes_per_second"));
    ASSERT_TEXT(text_at(doc, "jbod.1.write.error"), "offline");
    ASSERT_TEXT(text_at(doc, "findings.0.code"), "unreachable");
    CU_ASSERT(json_array_size(doc_get(doc, "findings")) == 3 && doc_bool(doc, "incomplete"));

    json_auto_t *shared = imported_json("{'nodeResults':[{'endpoint':'a:9001','tx':5,'rx':6},"
                                        "{'endpoint':'a:9002','tx':6,'rx':5}]}",
                                        "{}");
    ASSERT_TEXT(text_at(shared, "net.duplex.1.host"), "a:9002");
    CU_ASSERT(!value_at(shared, "net.nodes"));
    ASSERT_CONTAINS(refusal_json("{'status':'error','error':{'message':'No','cause':{}}}", "{}"),
                    "mc failed");
}

static void several_tools_in_one_session_and_none(void)
{
    AUTO_FREE char *session = xstrdup(sample("dperf-verbose.txt"));
    AUTO_FREE char *both = xasprintf("%s%s", session, sample("dd.txt"));
    json_auto_t *doc = imported(both, "{}");
    CU_ASSERT(value_at(doc, "jbod.0.drives.1") && value_at(doc, "drive.0.read"));

    static const char *const others[] = {"hello\n", "{\"servers\": 1}", "1 2 3\n", "{\"a\":"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        json_auto_t *empty = json_object();
        struct error err;
        CU_ASSERT(import_bytes(others[i], strlen(others[i]), "{}", empty, &err) == -ENOMSG);
    }
}

UNIT_MAIN(CASE(dd_in_every_language), CASE(dd_session_answers_everything),
          CASE(dd_is_never_guessed_at), CASE(dd_error_above_a_summary_is_no_figure),
          CASE(labels_beat_the_pattern_and_the_options), CASE(dperf_tables),
          CASE(dperf_other_cases), CASE(fio_one_drive), CASE(fio_many_drives),
          CASE(fio_runs_that_are_not_drive_figures), CASE(iperf_directions),
          CASE(iperf_runs_that_are_not_nic_figures), CASE(mc_merged_and_one_for_each_test),
          CASE(mc_cannot_have_sent_more_than_arrived), CASE(mc_failures_and_shared_machines),
          CASE(several_tools_in_one_session_and_none))
