#include "report/render/phrases.h"

#include <stdio.h>
#include <string.h>

#include "core/units.h"

const char *phrase_join(const char *separator, struct texts pieces)
{
    AUTO_TEXT struct text joined = {0};
    for (size_t i = 0; i < pieces.count; i++) {
        if (!pieces.items[i] || !*pieces.items[i])
            continue;
        text_add(&joined, joined.length ? separator : "");
        text_add(&joined, pieces.items[i]);
    }
    return joined.length ? arena_text(joined.data) : "";
}

const char *phrase_if(bool applies, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *phrase = applies ? arena_vprintf(format, args) : "";
    va_end(args);
    return phrase;
}

const char *phrase_after(const char *prefix, const char *text)
{
    return text && *text ? arena_printf("%s%s", prefix, text) : "";
}

const char *phrase_or(const char *text, const char *fallback)
{
    return text && *text ? text : fallback;
}

const char *phrase_count(double count, const char *noun)
{
    char digits[32], grouped[48] = "";
    bool plain = count >= 0 && count < 1e15; /* a double holds every whole number up to here */
    size_t length = (size_t)snprintf(digits, sizeof digits, plain ? "%.0f" : "%.3g", count), at = 0;
    for (size_t i = 0; i < length; i++) {
        if (plain && i && (length - i) % 3 == 0)
            grouped[at++] = ',';
        grouped[at++] = digits[i];
    }
    return JOIN(" ", grouped, phrase_if(*noun, "%s%s", noun, count == 1 ? "" : "s"));
}

const char *phrase_number(double number)
{
    return phrase_if(!isnan(number), "%.12g", number);
}

const char *phrase_some(double count, const char *noun)
{
    return count > 0 ? phrase_count(count, noun) : "";
}

const char *phrase_rate(double bytes_per_second)
{
    return bytes_per_second > 0 ? arena_text(units_rate(bytes_per_second).text) : "";
}

const char *phrase_link_speed(double bytes_per_second)
{
    return bytes_per_second > 0 ? arena_text(units_bit_rate(bytes_per_second).text) : "";
}

/* With the digits of a measurement, which units_bit_rate trims. */
const char *phrase_bit_rate(double bytes_per_second)
{
    const char *rate = phrase_rate(bytes_per_second * 8);
    return phrase_if(*rate, "%.*sbit/s", (int)strcspn(rate, "B"), rate);
}

const char *phrase_bytes(double bytes)
{
    return bytes > 0 ? arena_text(units_decimal(bytes).text) : "";
}

const char *phrase_binary(double bytes)
{
    return bytes > 0 ? arena_text(units_binary(bytes).text) : "";
}

const char *phrase_latency(double ns)
{
    return ns > 0 ? arena_text(units_duration(ns / 1e9).text) : "";
}

const char *phrase_per_second(double events)
{
    return phrase_if(events > 0, events < 100 || events > 1e12 ? "%.3g" : "%.0f", events);
}

const char *phrase_percent(double fraction)
{
    bool sane = fraction > 0 && fraction < 1e6;
    return phrase_if(sane, fraction < 0.1 ? "%.1f%%" : "%.0f%%", fraction * 100);
}

const char *phrase_change(double from, double to)
{
    if (!(from > 0 && to > 0 && isfinite(to / from)))
        return "";
    double percent = round((to / from - 1) * 100);
    if (percent >= 1000)
        return arena_printf(to / from < 1e6 ? "%.0fx" : "%.2gx", to / from);
    return percent == 0 ? "0%" : arena_printf("%+.0f%%", percent);
}
