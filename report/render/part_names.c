#include "report/render/part_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "report/render/groups.h"

#define DIGITS "0123456789"
#define MOST_RANGES 6 /* about two lines of a terminal */

struct part_name part_of_finding(const struct finding *finding)
{
    return (struct part_name){finding->host, finding->path, finding->peer, finding->interface,
                              finding->direction};
}

struct part_name part_of_bound(const struct bound_by *bound)
{
    return (struct part_name){bound->host, bound->path, .direction = bound->direction};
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
    return strverscmp(a, b);
}

struct texts names_sorted(struct texts names)
{
    struct texts distinct = {0};
    list_sort(&names, by_version);
    EACH(name, names)
        if (!name_index || strcmp(name, names.items[name_index - 1]) != 0)
            PUSH(distinct, name);
    return distinct;
}

const char *phrase_ranges(struct texts names, size_t most)
{
    AUTO_TEXT struct text out = {0};
    size_t done = 0;
    names = names_sorted(names);
    for (size_t pieces = 0; done < names.count && pieces < most; pieces++) {
        text_add(&out, pieces ? ", " : "");
        done += add_run(&out, names.items + done, names.count - done);
    }
    if (done < names.count)
        text_printf(&out, " and %s more", phrase_count((double)(names.count - done), ""));
    return arena_text(text_string(&out));
}

const char *phrase_resource(const char *resource)
{
    static const char *const names[][2] = {
        {"drive", "drives"},
        {"controller", "drive controller"},
        {"nic", "NICs"},
        {"fabric", "network fabric"},
        {"data-nic", "data network's NICs"},
        {"data-fabric", "data network's fabric"},
        {"client-nic", "client network's NICs"},
        {"client-fabric", "client network's fabric"},
        {"clients", "clients' bandwidth"},
        {"cpu", "CPUs"},
        {"memory", "memory bandwidth"},
        {"quorum", "loss of quorum"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(resource, names[i][0]))
            return names[i][1];
    return phrase_or(resource, "unnamed resource");
}

const char *phrase_part(struct part_name part)
{
    const char *place = JOIN(" ", part.host, part.path, part.interface);
    bool receiving = text_equal(part.direction, way_keys[WAY_RX]);
    if (part.peer)
        return JOIN(" ", place, receiving ? "from" : "to", part.peer);
    if (receiving || text_equal(part.direction, way_keys[WAY_TX]))
        return JOIN(", ", place, receiving ? "receiving" : "sending");
    return place;
}

const char *phrase_bound(const struct bound_by *bound)
{
    const char *part = phrase_part(part_of_bound(bound));
    const char *resource = bound->resource;
    if (text_equal(bound->network, network_names[NETWORK_DATA]))
        resource = JOIN("-", bound->network, resource);
    return JOIN(" ", "the", phrase_resource(resource), phrase_if(*part, "(%s)", part));
}

/* The members of a group of names, but for the empty one. */
static const char *ranges_of(const struct group *group)
{
    struct texts names = {0};
    EACH(name, group->members)
        if (*(const char *)name)
            PUSH(names, name);
    return phrase_ranges(names, MOST_RANGES);
}

const char *phrase_parts(const struct part_name *parts, size_t count)
{
    AUTO_GROUPS struct groups parts_by_host = {0}, hosts_by_parts = {0};
    for (size_t i = 0; i < count; i++) {
        struct part_name hostless = parts[i];
        hostless.host = NULL;
        groups_add(&parts_by_host, phrase_or(parts[i].host, ""), phrase_part(hostless));
    }
    EACH(host, parts_by_host.all)
        groups_add(&hosts_by_parts, ranges_of(host), host->key);

    struct texts pieces = {0};
    size_t hosts_left = 0;
    EACH(alike, hosts_by_parts.all) {
        if (alike_index < MOST_RANGES)
            PUSH(pieces, JOIN(" ", ranges_of(alike), alike->key));
        else
            hosts_left += alike->members.count;
    }
    PUSH(pieces, phrase_after("and on ", phrase_some((double)hosts_left, "more node")));
    return phrase_join("; ", pieces);
}
