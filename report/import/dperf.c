/* dperf's tables, whose columns changed places between versions, and its terminal display. */
#include <stdlib.h>
#include <string.h>

#include "report/import/scan.h"

enum place { OUTSIDE, IN_DRIVES, IN_TOTALS, IN_DISPLAY };

struct reader {
    struct source *source;
    struct pasted_command command;
    enum place place;
    bool read_first;
    char *shown_path; /* in the display: the finished drive whose lines these are */
    bool recognised;
    bool beside_other_text; /* mc has drawn tables much like dperf's */
    size_t rates;
};

static bool is_serial(const struct reader *reader)
{
    return strlist_has(&reader->command.words, "--serial") ||
           strlist_has(&reader->command.words, "--serial=true");
}

/* `path` is NULL for a total. */
static void add(struct reader *reader, const char *path, enum io io, struct figure rate)
{
    /* A sum over drives that ran one after another is nothing that the node did. */
    if (!path && is_serial(reader))
        return;
    reader->rates++;
    figures_add(reader->source, &(struct imported_rate){.host = reader->command.host,
                                                        .path = path,
                                                        .io = io,
                                                        .together = !is_serial(reader),
                                                        .total = !path,
                                                        .rate = rate});
}

static void add_rate(struct reader *reader, const char *path, enum io io, struct printed rate)
{
    if (rate.value != 0 || io == IO_WRITE) /* --write-only shows reads as 0 B/s */
        add(reader, path, io, figures_rounded(rate));
}

static void add_failure(struct reader *reader, const char *path, const char *why)
{
    add(reader, path, IO_WRITE, figures_failure(*why ? why : "no reason given"));
    add(reader, path, IO_READ, figures_failure(*why ? why : "no reason given"));
}

/* Whether words[at] and the next are a rate such as "1.1 GiB/s". */
static bool rate_at(const struct strlist *words, size_t at, struct printed *rate)
{
    if (at + 1 >= words->count || !text_ends(words->items[at + 1], "B/s"))
        return false;
    AUTO_FREE char *text = xasprintf("%s%s", words->items[at], words->items[at + 1]);
    struct fields ignored;
    *rate = scan_quantity(text, 1000);
    return scan_match(text, "%q", &ignored);
}

static char *join(const struct strlist *words, size_t from, size_t to)
{
    struct text text = {0};
    text_add(&text, "");
    for (size_t i = from; i < to; i++)
        text_printf(&text, "%s%s", i > from ? " " : "", words->items[i]);
    return text_take(&text);
}

static bool words_at(const struct strlist *words, size_t at, const char *first, const char *second)
{
    return at + 1 < words->count && strcasecmp(words->items[at], first) == 0 &&
           strcasecmp(words->items[at + 1], second) == 0;
}

static bool read_header(struct reader *reader, const struct strlist *words)
{
    bool drives = words->count == 3 && text_equal(words->items[0], "PATH");
    if (drives && (words_at(words, 1, "READ", "WRITE") || words_at(words, 1, "WRITE", "READ")))
        reader->place = IN_DRIVES;
    else if (words_at(words, 0, "TotalREAD", "TotalWRITE") ||
             words_at(words, 0, "TotalWRITE", "TotalREAD"))
        reader->place = IN_TOTALS;
    else if (words_at(words, 2, "Drive", "Performance") && words_at(words, 0, "dperf", "-"))
        reader->place = IN_DISPLAY;
    else
        return false;
    reader->read_first = text_ends(words->items[drives], "READ");
    reader->recognised = true;
    return true;
}

static bool read_row(struct reader *reader, const struct strlist *words)
{
    bool totals = reader->place == IN_TOTALS;
    for (size_t at = totals ? 0 : 1; at < (totals ? 1 : words->count); at++) {
        struct printed first, second;
        bool failed = !totals && words_at(words, at, "-", "-");
        if (!failed && !(rate_at(words, at, &first) && rate_at(words, at + 2, &second)))
            continue;
        AUTO_FREE char *path = totals ? NULL : join(words, 0, at);
        if (failed) {
            AUTO_FREE char *why = join(words, at + 2, words->count);
            add_failure(reader, path, why);
        } else {
            add_rate(reader, path, IO_WRITE, reader->read_first ? second : first);
            add_rate(reader, path, IO_READ, reader->read_first ? first : second);
        }
        return true;
    }
    return false;
}

/* "Aggregate READs: 4.5 GiB/s" in old versions; "Total Write: ... Total Read: ..." in new ones. */
static bool read_sums(struct reader *reader, const struct strlist *words)
{
    bool shown = reader->place == IN_DISPLAY;
    size_t at = 0;
    for (struct printed rate; rate_at(words, at + 2, &rate); at += 4) {
        if (words_at(words, at, "Aggregate", "READs:") ||
            (shown && words_at(words, at, "Total", "Read:")))
            add_rate(reader, NULL, IO_READ, rate);
        else if (words_at(words, at, "Aggregate", "WRITEs:") ||
                 (shown && words_at(words, at, "Total", "Write:")))
            add_rate(reader, NULL, IO_WRITE, rate);
        else
            break;
        reader->recognised = true;
    }
    return at > 0;
}

static void read_display(struct reader *reader, const struct strlist *words)
{
    bool writes = text_equal(words->items[0], "Write:");
    if (writes || text_equal(words->items[0], "Read:")) {
        struct printed rate;
        if (reader->shown_path && words->count > 2 && rate_at(words, words->count - 2, &rate))
            add_rate(reader, reader->shown_path, writes ? IO_WRITE : IO_READ, rate);
        return;
    }
    free(reader->shown_path);
    reader->shown_path = NULL;
    for (size_t at = 1; at < words->count; at++) {
        if (words_at(words, at, "✓", "Complete")) {
            reader->shown_path = join(words, 0, at);
            return;
        }
        if (text_equal(words->items[at], "✗")) {
            AUTO_FREE char *path = join(words, 0, at);
            AUTO_FREE char *why = join(words, at + 1, words->count);
            add_failure(reader, path, why);
            return;
        }
    }
}

/* dd's summary, which may come next, has a rate too, but it has commas. */
static bool is_row(const char *line, bool in_table)
{
    bool ruled = strstr(line, "│") != NULL, rated = strstr(line, "iB/s") && !strstr(line, ", ");
    return in_table ? ruled || rated : ruled && rated;
}

static int read_line(struct reader *reader, char *line)
{
    AUTO_FREE char *plain = xstrdup(line);
    pasted_erase_rules(plain);
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, plain, " \t");
    if (!words.count || read_header(reader, &words) || read_sums(reader, &words))
        return 0;
    bool in_table = reader->place == IN_DRIVES || reader->place == IN_TOTALS;
    if (in_table && read_row(reader, &words))
        return 0;
    if (pasted_command(line, "dperf", &reader->command))
        reader->place = OUTSIDE;
    else if (reader->place == IN_DISPLAY)
        read_display(reader, &words);
    else if ((in_table || !reader->beside_other_text) && is_row(line, in_table))
        return source_refuse(reader->source, "dperf's table is cut or damaged at: %.200s",
                             text_trim(plain));
    return 0;
}

int dperf_import(struct source *source, const struct text *text, bool beside_other_text)
{
    if (!strstr(text->data, "READ") && !strstr(text->data, "dperf - "))
        return -ENOMSG;
    source->tool = "dperf";
    struct reader reader = {.source = source, .beside_other_text = beside_other_text};
    AUTO_TEXT struct text line = {0};
    const char *cursor = text->data;
    int rc = 0;
    while (rc == 0 && pasted_next_line(&cursor, text->data + text->length, &line))
        rc = read_line(&reader, line.data);
    pasted_command_free(&reader.command);
    free(reader.shown_path);
    if (rc < 0 || reader.rates)
        return rc;
    if (!reader.recognised)
        return -ENOMSG;
    return source_refuse(source, "dperf's output has no figure for a drive or a node; run dperf "
                                 "-v, and keep all that it prints");
}
