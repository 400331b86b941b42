#include "report/render/words.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define MOST_RANGES 6

struct words words_count(double count, const char *noun)
{
    char digits[32];
    struct words out = {""};
    bool plain = count >= 0 && count < 1e15;
    size_t length = (size_t)snprintf(digits, sizeof digits, plain ? "%.0f" : "%.3g", count), at = 0;
    for (size_t i = 0; i < length; i++) {
        if (plain && i && (length - i) % 3 == 0)
            out.text[at++] = ',';
        out.text[at++] = digits[i];
    }
    if (*noun)
        snprintf(out.text + at, sizeof out.text - at, " %s%s", noun, count == 1 ? "" : "s");
    return out;
}

void words_add(struct text *out, const char *separator, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *piece = xvasprintf(format, args);
    va_end(args);
    if (!*piece)
        return;
    text_add(out, out->length ? separator : "");
    text_add(out, piece);
}

void words_add_field(struct text *out, const char *prefix, const json_t *record, const char *key)
{
    if (json_is_number(doc_get(record, key)))
        words_add(out, ", ", "%s%.12g", prefix, doc_real(record, key, 0));
    else if (*doc_str(record, key, ""))
        words_add(out, ", ", "%s%s", prefix, doc_str(record, key, ""));
}

/* A name cut around one of its numbers. */
struct numbered {
    size_t start, digits;
    unsigned long value;
};

/* The number in `name` at which `next` first differs from it. */
static bool find_number(const char *name, const char *next, struct numbered *number)
{
    size_t start = 0;
    while (name[start] && name[start] == next[start])
        start++;
    while (start && isdigit((unsigned char)name[start - 1]))
        start--;
    *number = (struct numbered){start, strspn(name + start, DIGITS), 0};
    if (!number->digits || number->digits > 9)
        return false;
    number->value = strtoul(name + start, NULL, 10);
    return true;
}

static bool follows(const char *first, const struct numbered *number, size_t steps,
                    const char *name)
{
    AUTO_FREE char *wanted =
        xasprintf("%.*s%0*lu%s", (int)number->start, first, (int)number->digits,
                  number->value + steps, first + number->start + number->digits);
    return strcmp(wanted, name) == 0;
}

/* Appends the run that begins at names[0], and returns its length. */
static size_t add_run(struct text *out, const char *const *names, size_t count)
{
    struct numbered number = {0};
    size_t run = 1;
    if (count > 2 && find_number(names[0], names[1], &number))
        while (run < count && follows(names[0], &number, run, names[run]))
            run++;
    if (run < 3) {
        text_add(out, names[0]);
        return 1;
    }
    int digits = (int)number.digits;
    text_printf(out, "%.*s{%0*lu...%0*lu}%s", (int)number.start, names[0], digits, number.value,
                digits, number.value + run - 1, names[0] + number.start + number.digits);
    return run;
}

static int by_version(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

const char **words_sorted_keys(const json_t *set)
{
    const char **names = xcalloc(json_object_size(set) + 1, sizeof *names);
    size_t count = 0;
    for (void *at = json_object_iter((json_t *)set); at;
         at = json_object_iter_next((json_t *)set, at))
        names[count++] = json_object_iter_key(at);
    qsort(names, count, sizeof *names, by_version);
    return names;
}

void words_add_ranges(struct text *out, const json_t *set, size_t most)
{
    AUTO_FREE const char **names = words_sorted_keys(set);
    size_t count = json_object_size(set), done = 0;
    for (size_t pieces = 0; done < count && pieces < most; pieces++) {
        text_add(out, pieces ? ", " : "");
        done += add_run(out, names + done, count - done);
    }
    if (done < count)
        text_printf(out, " and %s more", words_count((double)(count - done), "").text);
}

const char *words_resource(const char *resource)
{
    static const char *const names[][2] = {
        {"drive", "drives"},          {"controller", "drive controller"}, {"nic", "NICs"},
        {"fabric", "network fabric"}, {"clients", "clients' bandwidth"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(resource, names[i][0]))
            return names[i][1];
    return resource ? resource : "unnamed resource";
}

void words_add_part(struct text *out, const json_t *record)
{
    const char *direction = doc_str(record, "direction", ""), *peer = doc_str(record, "peer", NULL);
    AUTO_TEXT struct text part = {0};
    words_add(&part, " ", "%s", doc_str(record, "host", ""));
    words_add(&part, " ", "%s", doc_str(record, "path", ""));
    words_add(&part, " ", "%s", doc_str(record, "interface", ""));
    if (peer)
        words_add(&part, " ", "%s %s", text_equal(direction, "rx") ? "from" : "to", peer);
    else if (text_equal(direction, "tx") || text_equal(direction, "rx"))
        words_add(&part, ", ", "%s", *direction == 't' ? "sending" : "receiving");
    text_add(out, text_string(&part));
}

void words_add_bound(struct text *out, const json_t *bound_by)
{
    AUTO_TEXT struct text part = {0};
    words_add_part(&part, bound_by);
    text_printf(out, "the %s", words_resource(doc_str(bound_by, "resource", NULL)));
    if (part.length)
        text_printf(out, " (%s)", part.data);
}

/* {"/mnt/d{1...8}": {hosts that have just those}} */
static json_t *hosts_by_parts(const json_t *records)
{
    json_auto_t *parts_by_host = json_object();
    DOC_EACH(record, records) {
        json_auto_t *hostless = json_copy(record);
        json_object_del(hostless, "host");
        AUTO_TEXT struct text part = {0};
        words_add_part(&part, hostless);
        json_t *parts = doc_object(parts_by_host, doc_str(record, "host", ""));
        if (part.length)
            doc_set_bool(parts, part.data, true);
    }
    json_t *hosts = json_object(), *parts;
    const char *host;
    json_object_foreach(parts_by_host, host, parts) {
        AUTO_TEXT struct text ranges = {0};
        words_add_ranges(&ranges, parts, MOST_RANGES);
        doc_set_bool(doc_object(hosts, text_string(&ranges)), host, true);
    }
    return hosts;
}

void words_add_parts(struct text *out, const json_t *records)
{
    json_auto_t *by_parts = hosts_by_parts(records);
    const char *parts;
    json_t *hosts;
    size_t shown = 0, hosts_left = 0;
    json_object_foreach(by_parts, parts, hosts) {
        if (shown++ >= MOST_RANGES) {
            hosts_left += json_object_size(hosts);
            continue;
        }
        AUTO_TEXT struct text piece = {0};
        words_add_ranges(&piece, hosts, MOST_RANGES);
        words_add(&piece, " ", "%s", parts);
        words_add(out, "; ", "%s", text_string(&piece));
    }
    if (hosts_left)
        text_printf(out, "; and on %s", words_count((double)hosts_left, "more node").text);
}
