#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "core/file.h"
#include "core/limits.h"
#include "report/render/part_names.h"
#include "report/render/render.h"
#include "report/report.h"
#include "result/finding.h"
#include "result/redact.h"
#include "tests/unit/unit.h"

#define ASSERT_LACKS(text, part) CU_ASSERT(lacks(text, part))

static bool lacks(const char *text, const char *part)
{
    if (!text)
        return false;
    const char *found = strstr(text, part);
    if (found)
        fprintf(stderr, "found: %.80s\n", found - text > 40 ? found - 40 : text);
    return !found;
}

static const enum render_format formats[] = {RENDER_TERMINAL, RENDER_HTML, RENDER_MARKDOWN,
                                             RENDER_CSV, RENDER_METRICS};

/* A document with every section. The names are two hosts, a path, a model and a serial. */
static json_t *sample_json(const char *const names[5])
{
    static const char marks[] = "ABPMS";
    AUTO_TEXT struct text file = {0}, filled = {0};
    struct error err;
    CU_ASSERT_FATAL(file_read(TESTS_DIR "/samples/render/everything.json", 1 << 20, &file, &err) ==
                    0);
    for (const char *at = file.data; *at; at++) {
        const char *mark = *at == '@' ? strchr(marks, at[1]) : NULL;
        if (!mark) {
            text_add_bytes(&filled, at, 1);
            continue;
        }
        json_auto_t *name = json_string(names[mark - marks]);
        AUTO_FREE char *quoted = json_dumps(name, JSON_ENCODE_ANY);
        text_add_bytes(&filled, quoted + 1, strlen(quoted) - 2);
        at++;
    }
    json_t *doc = json_loads(filled.data, 0, NULL);
    CU_ASSERT_PTR_NOT_NULL_FATAL(doc);
    return doc;
}

static struct result *sample(const char *const names[5])
{
    json_auto_t *doc = sample_json(names);
    return unit_result(doc);
}

static const char *const plain_names[] = {"oak1", "oak2", "/srv/acme", "Disk 9", "ZX81"};

static struct result *plain_sample(void)
{
    return sample(plain_names);
}

static struct result *sample_named(const char *name)
{
    int length = 0; /* of the whole characters that a host name has room for */
    while (name[length] && length < LIMIT_HOST_NAME_BYTES - 5)
        length += (int)text_utf8_length(name + length);
    const char *host = arena_printf("%.*s", length, name);
    return sample((const char *const[]){host, arena_printf("%s2", host), name, name, name});
}

static char *render(const struct result *result, enum render_format format)
{
    struct text out = {0};
    render_result(result, format, (struct render_style){.unicode = true}, &out);
    return text_take(&out);
}

/* By the C library's own measure. Anything that is not printable counts as too wide. */
static bool fits_terminal(const char *text)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, text, "\n");
    bool fits = lines.count > 0;
    for (size_t i = 0; fits && i < lines.count; i++) {
        wchar_t wide[512];
        size_t length = mbstowcs(wide, lines.items[i], COUNT_OF(wide));
        int width = length < COUNT_OF(wide) ? wcswidth(wide, length) : -1;
        fits = width >= 0 && width <= 100;
        if (!fits)
            fprintf(stderr, "too wide: %s\n", lines.items[i]);
    }
    setlocale(LC_CTYPE, "C");
    return fits;
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void opens_with_the_answer(void)
{
    static const char *const in_order[] = {
        "PUT ceiling    800.0 MB/s   projected, an estimate, bound by the drives (oak1 /srv/acme)",
        "GET ceiling     1.60 GB/s",
        "Fewest nodes            4",
        "S3 PUT         600.0 MB/s   75% of the ceiling",
        "Verdict              FAIL   1 failure, 1 warning",
        "Projected from 1 measured node",
        "Estimate:",
        "may be lower: the network fabric",
        "figures from dd",
        "FAIL  slow-drive  oak1 /srv/acme",
        "serial ZX81, bay 7",
        "serial CHASSIS77",
        "fio --directory=/srv/acme",
        "WARN  unreachable  oak2 to oak1",
        "\nResources",
        "+50%",
        "\nWhat if",
        "\nDrives, each alone",
        "800.0 MB/s",
        "failed",
        "fell from",
        "from dd",
        "\nDrives together",
        "\nNetwork",
        "1.25 GB/s",
        "\nDrives and network together",
        "-50%",
        "\nInventory",
        "\nS3",
        "75%",
        "outlier",
    };
    struct result *result = plain_sample();
    AUTO_FREE char *text = render(result, RENDER_TERMINAL);
    const char *rest = text;
    for (size_t i = 0; rest && i < COUNT_OF(in_order); i++) {
        ASSERT_CONTAINS(rest, in_order[i]);
        rest = strstr(rest, in_order[i]);
    }
    ASSERT_LACKS(text, "7.00 GB/s"); /* the figure beside an error */
}

static void a_probe_leads_with_its_own_figures(void)
{
    struct result *result = plain_sample();
    result->command = "drive";
    AUTO_FREE char *text = render(result, RENDER_TERMINAL);
    ASSERT_CONTAINS(text,
                    "\n\n  Write     1.40 GB/s   median of 2 drives, from 800.0 MB/s to 2.00 GB/s");
    CU_ASSERT(strstr(text, "\nDrives, each alone") < strstr(text, "PUT ceiling"));

    AUTO_TEXT struct text saved = {0};
    render_result(result, RENDER_TERMINAL, (struct render_style){.saved = true}, &saved);
    ASSERT_CONTAINS(saved.data, "\n\n  PUT ceiling");
    for (const char *at = saved.data; *at; at++)
        CU_ASSERT_FATAL((unsigned char)*at < 0x80);
}

static void any_name_fits_the_terminal(void)
{
    static const char *const pieces[] = {
        "x", "/very-long-folder",        "存储节点", "e\xcc\x81", "a b ", "\\", "'", "\" ",
        "#", "\033[31m\a\r\n\t\xc2\x9b", "🙂",
    };
    static const char *const commands[] = {"qualify", "drive",     "jbod",
                                           "net",     "inventory", "s3 put"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        AUTO_TEXT struct text name = {0};
        for (size_t round = 0; round < COUNT_OF(commands); round++) {
            for (size_t more = 0; more < 1 + round * round * 3; more++)
                text_add(&name, pieces[i]);
            struct result *result = sample_named(name.data);
            result->command = commands[(round + i) % COUNT_OF(commands)];
            AUTO_FREE char *text = render(result, RENDER_TERMINAL);
            CU_ASSERT(fits_terminal(text));
        }
    }
}

static void controls_reach_no_format(void)
{
    struct result *result = sample_named("a\033]0;b\a\r\xc2\x9b\xe2\x80\xae\xe2\x80\xacz");
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        AUTO_FREE char *text = render(result, formats[i]);
        CU_ASSERT_PTR_NULL(strpbrk(text, "\033\a\r"));
        ASSERT_LACKS(text, "\xc2\x9b");
        ASSERT_LACKS(text, "\xe2\x80\xae\xe2\x80\xac");
        ASSERT_CONTAINS(text, "b? ???z");
    }
}

struct damage {
    json_t *doc;
    json_t *wrong;
    size_t turn;
};

static void render_damaged(struct damage *damage)
{
    static const char *const junk[] = {"(null)", "nan", "inf ", "inf%", "inf\n", "inf,", "infx"};
    /* A result that is refused keeps the fields before the wrong one, which makes it sparse. */
    struct result result = {0};
    struct error ignored;
    arena_reset();
    result_from_json(damage->doc, &result, &ignored);
    /* Two formats of the five, in rotation, keep this quick under the sanitizers. */
    for (int turn = 0; turn < 2; turn++) {
        size_t format = damage->turn++ % COUNT_OF(formats);
        AUTO_FREE char *text = render(&result, formats[format]);
        for (size_t i = 0; i < COUNT_OF(junk); i++)
            ASSERT_LACKS(text, junk[i]);
        if (formats[format] == RENDER_TERMINAL)
            CU_ASSERT(fits_terminal(text));
    }
}

/* Puts each wrong value in the place of each value under `parent`, one at a time. */
static void damage_each(struct damage *damage, json_t *parent)
{
    const char *key;
    json_t *value;
    json_object_foreach(parent, key, value) {
        json_auto_t *kept = json_incref(value);
        for (size_t i = 0; i < json_array_size(damage->wrong); i++) {
            json_object_set(parent, key, json_array_get(damage->wrong, i));
            render_damaged(damage);
        }
        json_object_set(parent, key, kept);
        damage_each(damage, kept);
    }
    for (size_t i = 0; i < json_array_size(parent); i++)
        damage_each(damage, json_array_get(parent, i));
}

static void survives_any_wrong_field(void)
{
    json_auto_t *doc = sample_json(plain_names);
    json_auto_t *wrong = unit_json("[null, '', [7, null, {}], {}, -1, 1e300]");
    struct damage damage = {doc, wrong, 0};
    damage_each(&damage, doc);
    CU_ASSERT(damage.turn > 1000);
    for (size_t i = 0; i < json_array_size(wrong); i++) {
        damage.doc = json_array_get(wrong, i);
        render_damaged(&damage);
    }
}

static void names_become_ranges(void)
{
    static const char *const cases[][2] = {
        {"n10 n9 n8 n11", "n{8...11}"},
        {"d08 d09 d10", "d{08...10}"},
        {"n1 n2", "n1, n2"},
        {"n1.dc2 n2.dc2 n3.dc2 n5.dc2", "n{1...3}.dc2, n5.dc2"},
        {"10.0.0.1 10.0.0.2 10.0.0.3", "10.0.0.{1...3}"},
        {"n1 n02 n3", "n02, n1, n3"},
        {"a b c d e", "a, b, c and 2 more"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_STRLIST struct strlist names = {0};
        struct texts set = {0};
        strlist_split(&names, cases[i][0], " ");
        for (size_t name = 0; name < names.count; name++)
            PUSH(set, names.items[name]);
        ASSERT_TEXT(phrase_ranges(set, 3), cases[i][1]);
    }
}

static void a_hundred_alike_are_one_entry(void)
{
    struct result *result = ARENA_NEW(struct result);
    for (int i = 0; i < 101; i++) {
        AUTO_FREE char *host = xasprintf("n%d", i / 10 + 1);
        AUTO_FREE char *path = xasprintf("/mnt/d%d", i % 10 + 1);
        finding_add(&result->findings, FINDING_PCIE_LINK, arena_text(host), arena_text(path),
                    "its link is x%d of x4", i % 2 + 1);
    }
    finding_add(&result->findings, FINDING_PCIE_LINK, "n3", "/mnt/d3", "it is gone")->severity =
        SEVERITY_FAIL;
    AUTO_FREE char *text = render(result, RENDER_TERMINAL);
    ASSERT_CONTAINS(text, "WARN  pcie-link  n{1...10} /mnt/d{1...10}; n11 /mnt/d1 (101 alike)\n"
                          "        For example, n1 /mnt/d1: its link is x1 of x4\n");
    ASSERT_CONTAINS(text, "FAIL  pcie-link  n3 /mnt/d3\n");
    CU_ASSERT_EQUAL(occurrences(text, "pcie-link"), 2);
    AUTO_FREE char *markdown = render(result, RENDER_MARKDOWN);
    ASSERT_CONTAINS(markdown, "| n7 /mnt/d2 | its link is x2 of x4 |");
}

static struct result *result_of_text(const char *text)
{
    json_auto_t *doc = unit_json(text);
    return unit_result(doc);
}

/* Its dd-style figure, or a median that counted the drive itself, would give another percentage. */
static void a_finding_and_the_table_give_one_shortfall(void)
{
    struct result *result =
        result_of_text("{'format': 1, 'drive': ["
                       " {'host': 'n', 'path': '/a', 'write': {'bytes_per_second': 5e8}},"
                       " {'host': 'n', 'path': '/b', 'write': {'bytes_per_second': 9e8}},"
                       " {'host': 'n', 'path': '/c', 'write': {'bytes_per_second': 9e8}}],"
                       "'jbod': [{'host': 'n', 'drives': ["
                       " {'path': '/a', 'write': {'bytes_per_second': 6e8}},"
                       " {'path': '/b', 'write': {'bytes_per_second': 8e8}},"
                       " {'path': '/c', 'write': {'bytes_per_second': 12e8}}]}]}");
    struct error err;
    CU_ASSERT_FATAL(report_analyse(result, NULL, &err) == 0);
    AUTO_FREE char *text = render(result, RENDER_MARKDOWN);
    ASSERT_CONTAINS(text, "writes 40% below its 2 peers");
    ASSERT_CONTAINS(text, "| /a | **600.0 MB/s** | **-40%** |");
    ASSERT_CONTAINS(text, "| /a | **500.0 MB/s** | **slow-drive** |");
}

static void every_s3_run_is_shown_and_only_the_first_has_a_share(void)
{
    struct result *result = result_of_text(
        "{'ceiling': {'put': {'bytes_per_second': 4e9, 'achieved_fraction': 0.75}},"
        "'s3': {'workload': 'put', 'object_size': 1048576, 'operations': ["
        " {'op': 'PUT', 'bytes_per_second': 3e9, 'object_size': 67108864},"
        " {'op': 'PUT', 'bytes_per_second': 1e9},"
        " {'op': 'PUT', 'bytes_per_second': 2e8, 'object_size': 1e4, 'workload': 'mixed'}]}}");
    AUTO_FREE char *table = render(result, RENDER_MARKDOWN);
    ASSERT_CONTAINS(table, "| PUT | 64 MiB | **3.00 GB/s** | **75%** |");
    ASSERT_CONTAINS(table, "| PUT | 1 MiB | **1.00 GB/s** |  |");
    ASSERT_CONTAINS(table, "| PUT | 10 kB, mixed | **200.0 MB/s** |  |");
    AUTO_FREE char *metrics = render(result, RENDER_METRICS);
    ASSERT_CONTAINS(metrics, "s3_bytes_per_second{operation=\"put\"} 3000000000\n");
    ASSERT_CONTAINS(metrics, "\"put\",workload=\"put\",object_size=\"1048576\"} 1000000000\n");
    ASSERT_CONTAINS(metrics, "\"put\",workload=\"mixed\",object_size=\"10000\"} 200000000\n");
    AUTO_FREE char *csv = render(result, RENDER_CSV);
    ASSERT_CONTAINS(csv, ",workload=put object_size=1048576\n");
}

static void csv_holds_no_formula(void)
{
    static const char *const cases[][2] = {
        {"=1+1", ",'=1+1,"},     {"+1", ",'+1,"},    {"-1", ",'-1,"},
        {"@x", ",'@x,"},         {"\t=1", ",' =1,"}, {"a,\"b\"", ",\"a,\"\"b\"\"\","},
        {"a;=1", ",\"a;'=1\","}, {"a-b", ",a-b,"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct result *result = ARENA_NEW(struct result);
        finding_add(&result->findings, FINDING_BUSY, cases[i][0], NULL, "seen");
        AUTO_FREE char *text = render(result, RENDER_CSV);
        ASSERT_CONTAINS(text, cases[i][1]);
    }
}

static void metrics_are_escaped_and_single(void)
{
    struct result *result = sample((const char *const[]){"a\"b\\c", "n2", "/d", "m", "s"});
    PUSH(result->findings, result->findings.items[1]);
    AUTO_FREE char *text = render(result, RENDER_METRICS);
    ASSERT_CONTAINS(text, "hwceil_drive_bytes_per_second{host=\"a\\\"b\\\\c\",path=\"/"
                          "d\",operation=\"write\"} 800000000\n");
    ASSERT_CONTAINS(text, "operation=\"write\",statistic=\"p99\"} 0.004\n");
    ASSERT_CONTAINS(text, "peer=\"n2\"} 1250000000\n");
    ASSERT_CONTAINS(text, "hwceil_findings{severity=\"fail\"} 2\n");
    ASSERT_CONTAINS(text, "hwceil_run_start_timestamp_seconds 1769846400\n");
    CU_ASSERT_EQUAL(occurrences(text, "code=\"slow-drive\""), 1);
    CU_ASSERT_EQUAL(occurrences(text, "# TYPE hwceil_drive_bytes_per_second "), 1);
    ASSERT_LACKS(text, " 7000000000");
}

static void redaction_leaves_no_name(void)
{
    static const char *const secrets[] = {
        "oak",   "acme", "ZX81",     "CHASSIS77", "00253881", "192.0.2", "198.51", "2001:db8",
        "1b:21", "corp", "operator", "admin",     "payroll",  "filer",   "/home",  "0a1b2c",
    };
    struct result *result = plain_sample();
    /* One record in two places must be renamed once. */
    PUSH(result->drive, result->drive.items[0]);
    result_redact(result, &(struct options){0}, &(struct strlist){0});
    AUTO_FREE char *json = render(result, RENDER_JSON);
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        ASSERT_LACKS(json, secrets[i]);
    const struct finding *finding = result->findings.items[1];
    ASSERT_TEXT(finding->message, "writes 50% below host2");
    ASSERT_TEXT(finding->reproduce, "fio --directory=/path1");
    ASSERT_TEXT(finding->remedy, "Empty bucket1, and read /sys/block.");
    ASSERT_TEXT(result->drive.items[2]->host, "host1");
    ASSERT_CONTAINS(json, "\"host2\": [");
    ASSERT_CONTAINS(json, "0000:3b:00.0");
    ASSERT_CONTAINS(json, "Disk 9");
}

static void redaction_spares_the_vocabulary(void)
{
    struct result *result =
        sample((const char *const[]){"fail", "drive", "/mnt/it's: mine", "m", "50"});
    result->findings.items[1]->reproduce = "fio --directory='/mnt/it'\\''s\\: mine'";
    result_redact(result, &(struct options){0}, &(struct strlist){0});
    const struct finding *finding = result->findings.items[1];
    ASSERT_TEXT(verdict_names[result->verdict], "fail");
    ASSERT_TEXT(finding->code, "slow-drive");
    ASSERT_TEXT(finding->host, "host2");
    ASSERT_TEXT(finding->message, "writes 50% below host1");
    ASSERT_TEXT(finding->reproduce, "fio --directory='/path1'");
    ASSERT_TEXT(result_options(result).report.clients, "external");
}

UNIT_MAIN(CASE(opens_with_the_answer), CASE(a_probe_leads_with_its_own_figures),
          CASE(any_name_fits_the_terminal), CASE(controls_reach_no_format),
          CASE(survives_any_wrong_field), CASE(names_become_ranges),
          CASE(a_hundred_alike_are_one_entry), CASE(a_finding_and_the_table_give_one_shortfall),
          CASE(every_s3_run_is_shown_and_only_the_first_has_a_share), CASE(csv_holds_no_formula),
          CASE(metrics_are_escaped_and_single), CASE(redaction_leaves_no_name),
          CASE(redaction_spares_the_vocabulary))
