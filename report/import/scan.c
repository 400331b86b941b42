#include "report/import/scan.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <string.h>

#define BLANKS " \t"
#define DIGITS "0123456789"
#define PREFIXES "KMGTP"
#define MOST_NUMBER_BYTES 24 /* a counter of 64 bits has 20 digits */

/* A comma between digits is always a mark of thousands: none of these tools heeds the locale. */
static size_t number_length(const char *at)
{
    size_t length = strspn(at, DIGITS);
    while (length && at[length] == ',' && strspn(at + length + 1, DIGITS) == 3)
        length += 4;
    if (length && at[length] == '.' && isdigit((unsigned char)at[length + 1]))
        length += 1 + strspn(at + length + 1, DIGITS);
    return length <= MOST_NUMBER_BYTES ? length : 0;
}

/* 1 for K, 2 for M and so on; 0 for any other letter. */
static int prefix_power(char letter)
{
    const char *found = letter ? strchr(PREFIXES, toupper((unsigned char)letter)) : NULL;
    return found ? (int)(found - PREFIXES) + 1 : 0;
}

static size_t first_length(const char *at, const char *const *words)
{
    for (; *words; words++)
        if (text_starts(at, *words))
            return strlen(*words);
    return 0;
}

static size_t quantity_length(const char *at)
{
    size_t length = number_length(at);
    if (!length)
        return 0;
    length += strspn(at + length, BLANKS);
    if (prefix_power(at[length]))
        length += at[length + 1] == 'i' ? 2 : 1;
    size_t unit = first_length(at + length, SCAN_WORDS("Bytes", "bytes", "bits", "bit", "B"));
    if (!unit)
        return 0;
    length += unit;
    return length + first_length(at + length, SCAN_WORDS("/sec", "/s"));
}

struct printed scan_quantity(const char *text, double kilo)
{
    double digits = 0, divisor = 1;
    bool fraction = false;
    const char *unit = text + number_length(text);
    for (const char *at = text; at < unit; at++) {
        if (*at == '.') {
            fraction = true;
        } else if (*at != ',') {
            digits = digits * 10 + (*at - '0');
            divisor *= fraction ? 10 : 1;
        }
    }
    unit += strspn(unit, BLANKS);
    int power = prefix_power(*unit);
    double scale = pow(kilo, power);
    if (power && unit[1] == 'i')
        scale = pow(1024, power);
    else if (text_starts(unit + (power > 0), "bit"))
        scale = pow(1000, power);
    if (strstr(unit, "bit"))
        scale /= 8;
    return (struct printed){.value = digits * scale / divisor, .margin = scale / divisor / 2};
}

double scan_number(const char *text)
{
    return scan_quantity(text, 1000).value;
}

double scan_number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    struct fields fields;
    return found && scan_match(found + strlen(label), " %n", &fields) ? scan_number(fields.at[0])
                                                                      : 0;
}

/* How much of `at` the field `%kind` takes, when `rest` of the pattern follows it; -1 if none. */
static ptrdiff_t field_length(const char *at, char kind, const char *rest)
{
    size_t length;
    if (kind == 's') {
        rest += strspn(rest, " ");
        size_t wanted = strcspn(rest, " %");
        const char *end = wanted ? memmem(at, strlen(at), rest, wanted) : at + strlen(at);
        return end ? end - at : -1;
    }
    if (kind == 'w') {
        char mark = rest[strspn(rest, " ")];
        bool ends_word = ispunct((unsigned char)mark) && mark != '%';
        length = strcspn(at, (const char[]){' ', '\t', (char)(ends_word ? mark : 0), '\0'});
    } else {
        length = kind == 'q' ? quantity_length(at) : number_length(at);
    }
    return length ? (ptrdiff_t)length : -1;
}

bool scan_match(const char *text, const char *pattern, struct fields *fields)
{
    size_t count = 0;
    char *copy = fields->bytes;
    for (; *pattern; pattern++) {
        if (*pattern == ' ') {
            text += strspn(text, BLANKS);
        } else if (*pattern == '%') {
            pattern++;
            ptrdiff_t length = field_length(text, *pattern, pattern + 1);
            if (length < 0 || length >= fields->bytes + sizeof fields->bytes - copy)
                return false;
            assert(count < SCAN_MOST_FIELDS);
            memcpy(copy, text, (size_t)length);
            copy[length] = '\0';
            fields->at[count++] = text_trim(copy);
            copy += length + 1;
            text += length;
        } else if (tolower((unsigned char)*text++) != tolower((unsigned char)*pattern)) {
            return false;
        }
    }
    while (count < SCAN_MOST_FIELDS)
        fields->at[count++] = "";
    return true;
}

/* A sentence that names the program has neither a prompt nor an option. */
static bool was_typed(const struct pasted_command *command)
{
    for (size_t i = 0; i < command->words.count; i++)
        if (command->words.items[i][0] == '-' && isgraph((unsigned char)command->words.items[i][1]))
            return true;
    return command->prompted;
}

static void scan_line(const char *line, const struct scanner *scanner, void *reader)
{
    struct fields fields;
    AUTO_FREE char *plain = xstrdup(line);
    pasted_erase_rules(plain);
    const char *start = plain + strspn(plain, BLANKS "*#`");
    for (const struct line_pattern *row = scanner->lines; row->pattern; row++) {
        if (scan_match(start, row->pattern, &fields)) {
            row->take(reader, fields.at);
            return;
        }
    }
    AUTO_COMMAND struct pasted_command command = {0};
    for (const char *const *program = scanner->programs; *program; program++) {
        if (pasted_command(line, *program, &command) && was_typed(&command)) {
            scanner->command(reader, &command);
            return;
        }
    }
}

void scan_text(const struct text *text, const struct scanner *scanner, void *reader)
{
    const char *const *mark = scanner->marks;
    while (*mark && !strstr(text->data, *mark))
        mark++;
    if (!*mark)
        return;
    AUTO_TEXT struct text line = {0};
    const char *cursor = text->data;
    while (pasted_next_line(&cursor, text->data + text->length, &line))
        scan_line(line.data, scanner, reader);
}
