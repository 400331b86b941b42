#include "tests/unit/unit.h"

#include <string.h>

#include "core/expand.h"
#include "measure/targets.h"

static struct error err;

/* The pools as JSON, or the error. `words` are separated by '|'. */
static const char *outcome(const char *hosts, const char *words)
{
    static struct text text;
    AUTO_STRLIST struct strlist list = {0};
    AUTO_TARGETS struct targets targets = {0};
    strlist_split(&list, words, "|");
    if (targets_parse(hosts, &list, &targets, &err) < 0)
        return err.text;
    text_free(&text);
    json_auto_t *topology = topology_to_json(&targets.topology);
    json_auto_t *none = json_array();
    doc_dump(targets.topology.pools.count ? doc_get(topology, "pools") : none, false, &text);
    for (char *c = text.data; *c; c++)
        if (*c == '"')
            *c = '\'';
    return text_trim(text.data);
}

static const char *expanded(const char *pattern)
{
    static struct text text;
    AUTO_STRLIST struct strlist list = {0};
    if (expand_pattern(pattern, 1000, &list, &err) < 0)
        return err.text;
    text_free(&text);
    for (size_t i = 0; i < list.count; i++)
        text_printf(&text, "%s%s", i ? " " : "", list.items[i]);
    return text.data;
}

static void ranges_expand_as_in_minio(void)
{
    ASSERT_TEXT(expanded("d{9...11}"), "d9 d10 d11");
    ASSERT_TEXT(expanded("d{09...11}"), "d09 d10 d11");
    ASSERT_TEXT(expanded("{9...b}"), "9 a b");
    ASSERT_TEXT(expanded("n{1...2}/d{1...2}"), "n1/d1 n2/d1 n1/d2 n2/d2");
    ASSERT_TEXT(expanded("d{1\u20262}"), "d1 d2");
    ASSERT_TEXT(expanded("/mnt/{plain}"), "/mnt/{plain}");
    ASSERT_CONTAINS(expanded("d{1..4}"), "three dots");
    ASSERT_CONTAINS(expanded("d{1...4"), "three dots");
    ASSERT_CONTAINS(expanded("d{4...1}"), "ends before it starts");
    ASSERT_CONTAINS(expanded("{1...999999999}{1...999999999}"), "limit of 1000");
}

static void each_volumes_value_is_a_pool(void)
{
    const char *two =
        "[{'hosts':['a1','a2'],'paths':['/d1','/d2']},{'hosts':['b'],'paths':['/e1','/e2']}]";
    ASSERT_TEXT(outcome(NULL, "http://a{1...2}:9000/d{1...2}|https://b/e{1...2}/"), two);
    ASSERT_TEXT(
        outcome(NULL, "MINIO_VOLUMES=\"http://a{1...2}:9000/d{1...2} http://b/e{1...2}\"\r"), two);
    ASSERT_TEXT(outcome(NULL, "http://[fd18::1]:9000/d http://b/d"),
                "[{'hosts':['fd18::1','b'],'paths':['/d'],'listed':true}]");
    ASSERT_TEXT(outcome(NULL, "http://a/d|http://b/e"),
                "[{'hosts':['a','b'],'paths_by_host':{'a':['/d'],'b':['/e']},'listed':true}]");
    ASSERT_TEXT(outcome("a,b", "/my drive|/d1 /d2"),
                "[{'hosts':['a','b'],'paths':['/my drive','/d1','/d2']}]");
}

static void sets_go_by_the_leftmost_range(void)
{
    ASSERT_CONTAINS(outcome(NULL, "http://r{1...2}-n{1...3}/d{1...8}"), "'leftmost_range':2");
    ASSERT_CONTAINS(outcome("r{1...2}-n{1...3}", "/d{1...8}"), "'leftmost_range':2");
    ASSERT_CONTAINS(outcome(NULL, "/c{1...3}/d{1...16}"), "'leftmost_range':3");
    CU_ASSERT(!strstr(outcome(NULL, "/d{1...16}"), "leftmost_range"));
}

static void mistakes_are_named(void)
{
    ASSERT_CONTAINS(outcome("node1", "node2|node3|/d"), "the shell expanded");
    ASSERT_CONTAINS(outcome("a", "b|/d"), "separate hosts with commas");
    ASSERT_CONTAINS(outcome("a,a", "/d"), "twice");
    ASSERT_CONTAINS(outcome("a", "/d|/d/"), "twice");
    ASSERT_CONTAINS(outcome("-oProxyCommand", "/d"), "not a host name");
    ASSERT_CONTAINS(outcome("a;b", "/d"), "not a host name");
    ASSERT_CONTAINS(outcome("a:9000", "/d"), "has a port");
    ASSERT_CONTAINS(outcome(",", "/d"), "names no host");
    ASSERT_CONTAINS(outcome("a", "http://a/d"), "--hosts");
    ASSERT_CONTAINS(outcome(NULL, "http://a:9000"), "not an endpoint");
    ASSERT_CONTAINS(outcome(NULL, "http://a/d{1...2}|http://b/d"), "in every value or in none");
    ASSERT_CONTAINS(outcome(NULL, "/d\xff"), "UTF-8");
}

static void the_limits_are_reached_and_not_passed(void)
{
    ASSERT_CONTAINS(outcome(NULL, "http://n{1...4096}/d{1...16}"), "'n4096'");
    ASSERT_CONTAINS(outcome("n{1...128}", "/d{1...512}"), "'/d512'");
    ASSERT_CONTAINS(outcome("n{1...4097}", "/d"), "limit of 4096");
    ASSERT_CONTAINS(outcome(NULL, "http://n{1...4097}/d"), "limit of 4096");
    ASSERT_CONTAINS(outcome(NULL, "/d{1...513}"), "limit of 512");
    ASSERT_CONTAINS(outcome("n{1...4096}", "/d{1...17}"), "limit of 65536");
}

UNIT_MAIN(CASE(ranges_expand_as_in_minio), CASE(each_volumes_value_is_a_pool),
          CASE(sets_go_by_the_leftmost_range), CASE(mistakes_are_named),
          CASE(the_limits_are_reached_and_not_passed))
