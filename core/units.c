#include "core/units.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LARGEST_EXACT 9007199254740992.0 /* 2^53 */

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Reads plain decimal digits with at most one point, so never a sign, "nan" or "0x10". */
static bool take_number(const char **text, double *number)
{
    const char *start = skip_spaces(*text);
    size_t length = strspn(start, "0123456789");
    size_t digits = length;
    if (start[length] == '.') {
        size_t decimals = strspn(start + length + 1, "0123456789");
        digits += decimals;
        length += decimals + 1;
    }
    char copy[48];
    if (!digits || length >= sizeof copy)
        return false;
    memcpy(copy, start, length);
    copy[length] = '\0';
    *number = strtod(copy, NULL);
    *text = skip_spaces(start + length);
    return true;
}

/* Whether the rest of `text`, apart from trailing space, is one of the words, in any case. */
static bool rest_is(const char *text, const char *const *words)
{
    for (; *words; words++) {
        size_t length = strlen(*words);
        if (strncasecmp(text, *words, length) == 0 && !*skip_spaces(text + length))
            return true;
    }
    return false;
}

#define REST_IS(text, ...) rest_is(text, (const char *const[]){__VA_ARGS__, NULL})

/* Reads k, M, G, T or P with an optional i, and gives its multiplier. */
static double take_prefix(const char **text, double plain_base)
{
    static const char letters[] = "kmgtp";
    const char *letter = **text ? strchr(letters, tolower((unsigned char)**text)) : NULL;
    if (!letter)
        return 1;
    (*text)++;
    bool binary = tolower((unsigned char)**text) == 'i';
    *text += binary;
    return pow(binary ? 1024 : plain_base, (double)(letter - letters + 1));
}

static int parse_bytes(const char *text, double plain_base, double *bytes, struct error *err)
{
    const char *rest = text;
    double number = 0;
    bool ok = take_number(&rest, &number);
    number *= take_prefix(&rest, plain_base);
    if (!ok || !REST_IS(rest, "", "b", "bytes"))
        return error_set(err, EINVAL, "'%s' is not a size; write it like 4096, 64KiB or 4MiB",
                         text);
    if (number > LARGEST_EXACT)
        return error_set(err, ERANGE, "'%s' is too large", text);
    *bytes = floor(number + 1e-6);
    return 0;
}

int units_parse_size(const char *text, double *bytes, struct error *err)
{
    return parse_bytes(text, 1024, bytes, err);
}

int units_parse_object_size(const char *text, double *bytes, struct error *err)
{
    return parse_bytes(text, 1000, bytes, err);
}

int units_parse_rate(const char *text, double *bytes_per_second, struct error *err)
{
    const char *unit = text;
    double number = 0;
    bool ok = take_number(&unit, &number);
    const char *prefix = unit;
    double scale = take_prefix(&unit, 1000);
    /* An all-lower-case "gb/s" is typed for both, so b means bits only after a capital prefix. */
    bool capital_b = *unit == 'B';
    bool marked_b = *unit == 'b' && isupper((unsigned char)*prefix);

    if (ok && (REST_IS(unit, "byte/s", "bytes/s") || (capital_b && REST_IS(unit, "b/s", "b/sec")) ||
               (capital_b && text[strcspn(text, "p")] && REST_IS(unit, "bps")))) {
        *bytes_per_second = number * scale;
        return 0;
    }
    if (ok &&
        (REST_IS(unit, "bit", "bits", "bit/s", "bits/s", "bit/sec", "bits/sec", "be") ||
         (!capital_b && REST_IS(unit, "bps")) || (marked_b && REST_IS(unit, "b/s", "b/sec")))) {
        *bytes_per_second = number * scale / 8;
        return 0;
    }
    if (!ok || !REST_IS(unit, "", "b", "/s", "b/s", "b/sec", "bps"))
        return error_set(err, EINVAL, "'%s' is not a rate; write it like 1.1GB/s or 100Gbit", text);

    char spelled[3] = "";
    for (int i = 0; i < unit - prefix; i++)
        spelled[i] = (char)(i ? 'i' : toupper((unsigned char)*prefix));
    return error_set(err, EINVAL,
                     "'%s' could be bits or bytes; write %.15g%sbit for bits a second or "
                     "%.15g%sB/s for bytes a second",
                     text, number, spelled, number, spelled);
}

static bool take_time_unit(const char **text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3},    {"s", 1},     {"sec", 1},      {"seconds", 1},
                 {"m", 60},       {"min", 60},  {"minutes", 60}, {"h", 3600},
                 {"hours", 3600}, {"d", 86400}, {"days", 86400}};
    size_t length = 0;
    while (isalpha((unsigned char)(*text)[length]))
        length++;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strlen(units[i].name) == length && strncasecmp(*text, units[i].name, length) == 0) {
            *seconds = units[i].seconds;
            *text = skip_spaces(*text + length);
            return true;
        }
    }
    return false;
}

int units_parse_duration(const char *text, double *seconds, struct error *err)
{
    const char *rest = text;
    double number = 0, unit = 0, total = 0;
    if (take_number(&rest, seconds) && !*rest)
        return 0;
    rest = text;
    while (take_number(&rest, &number) && take_time_unit(&rest, &unit)) {
        total += number * unit;
        if (!*rest) {
            *seconds = total;
            return 0;
        }
    }
    return error_set(err, EINVAL, "'%s' is not a duration; write it like 500ms, 10s or 2m", text);
}

int units_parse_percent(const char *text, double *percent, struct error *err)
{
    const char *rest = text;
    if (!take_number(&rest, percent) || !REST_IS(rest, "", "%"))
        return error_set(err, EINVAL, "'%s' is not a percentage; write it like 20 or 20%%", text);
    return 0;
}

int units_parse_number(const char *text, double *number, struct error *err)
{
    const char *rest = text;
    if (!take_number(&rest, number) || *rest)
        return error_set(err, EINVAL, "'%s' is not a number of zero or more", text);
    return 0;
}

int units_parse_count(const char *text, double *count, struct error *err)
{
    const char *rest = text;
    if (!take_number(&rest, count) || *rest || strchr(text, '.'))
        return error_set(err, EINVAL, "'%s' is not a whole number of zero or more", text);
    if (*count > LARGEST_EXACT)
        return error_set(err, ERANGE, "'%s' is too large", text);
    return 0;
}

/* With `trim`, 16.0 reads 16: right for a setting, but a measurement keeps its digits. */
static struct units_text scaled(double value, bool binary, const char *unit, bool trim)
{
    static const char *const prefixes[2][7] = {{"", "k", "M", "G", "T", "P", "E"},
                                               {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}};
    double base = binary ? 1024 : 1000;
    size_t step = 0;
    for (; step < 6 && fabs(value) >= base - 0.05; step++)
        value /= base;
    int decimals = step == 0 ? 0 : fabs(value) < 9.995 ? 2 : 1;
    double digits = round(value * pow(10, decimals));
    for (; trim && decimals && fmod(digits, 10) == 0; decimals--)
        digits /= 10;
    struct units_text out;
    snprintf(out.text, sizeof out.text, fabs(value) < 1e9 ? "%.*f %s%s" : "%.*e %s%s", decimals,
             value, prefixes[binary][step], unit);
    return out;
}

struct units_text units_rate(double bytes_per_second)
{
    return scaled(bytes_per_second, false, "B/s", false);
}

struct units_text units_bit_rate(double bytes_per_second)
{
    return scaled(bytes_per_second * 8, false, "bit/s", true);
}

struct units_text units_decimal(double bytes)
{
    return scaled(bytes, false, "B", true);
}

struct units_text units_binary(double bytes)
{
    return scaled(bytes, true, "B", true);
}

struct units_text units_duration(double seconds)
{
    struct units_text out;
    double whole = round(seconds), minutes = round(seconds / 60);
    if (seconds <= 0)
        snprintf(out.text, sizeof out.text, "0 s");
    else if (seconds < 0.9995e-3)
        snprintf(out.text, sizeof out.text, "%.3g us", seconds * 1e6);
    else if (seconds < 0.9995)
        snprintf(out.text, sizeof out.text, "%.3g ms", seconds * 1e3);
    else if (whole < 120)
        snprintf(out.text, sizeof out.text, "%.3g s", seconds < 10 ? seconds : whole);
    else if (whole < 3600 && fmod(whole, 60) != 0)
        snprintf(out.text, sizeof out.text, "%.0f min %.0f s", floor(whole / 60), fmod(whole, 60));
    else if (minutes < 120)
        snprintf(out.text, sizeof out.text, "%.0f min", minutes);
    else
        snprintf(out.text, sizeof out.text, "%.6g h %.0f min", floor(minutes / 60),
                 fmod(minutes, 60));
    return out;
}
