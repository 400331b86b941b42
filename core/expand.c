#include "core/expand.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/file.h"
#include "core/limits.h"

#define MOST_RANGES 8
#define MOST_DIGITS 9
#define LIST_SEPARATORS ", \t\r\n\""

struct range {
    const char *start, *end; /* the braces' extent in the pattern */
    unsigned long first, count;
    int width;
    bool hex;
};

/* Finds the next braces that hold "..", which is meant as a range even when it is mistyped. */
static const char *find_range(const char *text)
{
    for (const char *open = text; (open = strchr(open, '{')); open++) {
        size_t inside = strcspn(open + 1, "{}");
        if (memmem(open + 1, inside, "..", 2) || memmem(open + 1, inside, "\u2026", 3))
            return open;
    }
    return NULL;
}

bool expand_has_range(const char *pattern)
{
    return find_range(pattern) != NULL;
}

static int parse_range(const char *open, const char *pattern, struct range *range,
                       struct error *err)
{
    static const char digits[] = "0123456789abcdefABCDEF";
    const char *low = open + 1;
    size_t low_length = strspn(low, digits);
    /* Word processors turn three dots into one character, which happens to be as long. */
    bool dots = text_starts(low + low_length, "...") || text_starts(low + low_length, "\u2026");
    const char *high = low + low_length + (dots ? 3 : 0);
    size_t high_length = strspn(high, digits);
    if (!dots || !low_length || !high_length || high[high_length] != '}' ||
        low_length > MOST_DIGITS || high_length > MOST_DIGITS)
        return error_set(err, EINVAL, "bad range in '%s': write it like {1...12}, with three dots",
                         pattern);

    range->hex = strspn(low, "0123456789") < low_length || strspn(high, "0123456789") < high_length;
    range->first = strtoul(low, NULL, range->hex ? 16 : 10);
    unsigned long last = strtoul(high, NULL, range->hex ? 16 : 10);
    if (last < range->first)
        return error_set(err, EINVAL, "bad range in '%s': it ends before it starts", pattern);
    range->count = last - range->first + 1;
    bool padded = (low_length > 1 && *low == '0') || (high_length > 1 && *high == '0');
    range->width = padded ? (int)high_length : 0;
    range->start = open;
    range->end = high + high_length + 1;
    return 0;
}

size_t expand_leftmost_count(const char *pattern)
{
    const char *open = find_range(pattern);
    struct range range = {0};
    struct error ignored;
    return open && parse_range(open, pattern, &range, &ignored) == 0 ? range.count : 0;
}

static void add_expansion(const char *pattern, const struct range *ranges, size_t count,
                          size_t index, struct strlist *out)
{
    AUTO_TEXT struct text item = {0};
    for (const struct range *range = ranges; range < ranges + count; range++) {
        text_add_bytes(&item, pattern, (size_t)(range->start - pattern));
        text_printf(&item, range->hex ? "%0*lx" : "%0*lu", range->width,
                    range->first + index % range->count);
        index /= range->count;
        pattern = range->end;
    }
    text_add(&item, pattern);
    strlist_add(out, item.data);
}

int expand_pattern(const char *pattern, size_t most, struct strlist *out, struct error *err)
{
    if (strlen(pattern) >= 4096)
        return error_set(err, ENAMETOOLONG, "'%.40s...' is longer than 4095 bytes", pattern);
    struct range ranges[MOST_RANGES];
    size_t count = 0;
    double total = 1;
    for (const char *open = find_range(pattern); open; open = find_range(ranges[count++].end)) {
        if (count == MOST_RANGES)
            return error_set(err, E2BIG, "'%s' has more than %d ranges", pattern, MOST_RANGES);
        int rc = parse_range(open, pattern, &ranges[count], err);
        if (rc < 0)
            return rc;
        total *= (double)ranges[count].count;
    }
    if (total + (double)out->count > (double)most)
        return error_set(err, E2BIG, "'%s' makes %.0f names in all, past the limit of %zu", pattern,
                         total + (double)out->count, most);
    for (size_t i = 0; i < (size_t)total; i++)
        add_expansion(pattern, ranges, count, i, out);
    return 0;
}

static bool is_address(const char *word)
{
    struct in6_addr address;
    return inet_pton(AF_INET, word, &address) == 1 || inet_pton(AF_INET6, word, &address) == 1;
}

/* Lines copied from /etc/hosts would put two agents on each machine, at half the rate each. */
static int refuse_aliases(const char *path, const char *text, struct error *err)
{
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_STRLIST struct strlist words = {0};
        strlist_split(&words, lines.items[i], LIST_SEPARATORS);
        if (words.count > 1 && is_address(words.items[0]) != is_address(words.items[1]) &&
            (is_address(words.items[0]) || words.count == 2))
            return error_set(
                err, EINVAL,
                "%s has '%.80s' and '%.80s' on one line; if they are one host, keep one "
                "of them, or else give each a line",
                path, words.items[0], words.items[1]);
    }
    return 0;
}

int expand_list(const char *list, size_t most, struct strlist *out, struct error *err)
{
    AUTO_TEXT struct text file = {0};
    if (*list == '@') {
        int rc = file_read_text(list + 1, LIMIT_LIST_FILE_BYTES, &file, err);
        if (rc < 0)
            return rc;
        for (char *comment = file.data; (comment = strchr(comment, '#'));)
            memset(comment, ' ', strcspn(comment, "\n"));
        for (char *space = file.data; (space = strstr(space, "\u00a0"));)
            memset(space, ' ', 2);
        rc = refuse_aliases(list + 1, file.data, err);
        if (rc < 0)
            return rc;
        list = file.data;
    }
    AUTO_STRLIST struct strlist patterns = {0};
    strlist_split(&patterns, list, LIST_SEPARATORS);
    for (size_t i = 0; i < patterns.count; i++) {
        int rc = expand_pattern(patterns.items[i], most, out, err);
        if (rc < 0)
            return rc;
    }
    return 0;
}
