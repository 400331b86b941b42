#include "tests/unit/unit.h"

#include "core/units.h"

typedef int parser(const char *, double *, struct error *);

static double parsed(parser *parse, const char *text)
{
    struct error err;
    double value = 0;
    return parse(text, &value, &err) == 0 ? value : -1;
}

static void drive_sizes_are_binary_and_object_sizes_follow_warp(void)
{
    const char *const spellings[] = {"4M", "4MB", "4MiB", "4mib", " 4 MiB ", "4096k", "4194304"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        ASSERT_NEAR(parsed(units_parse_size, spellings[i]), 4194304, 0);
    ASSERT_NEAR(parsed(units_parse_size, "1.5GiB"), 1610612736, 0);
    ASSERT_NEAR(parsed(units_parse_object_size, "64M"), 64000000, 0);
    ASSERT_NEAR(parsed(units_parse_object_size, "64MiB"), 67108864, 0);
}

static void rates_say_bits_or_bytes(void)
{
    const char *const bits[] = {"100Gbit", "100Gbps", "100GbE", "100gbit/s", "100 Gb/s", "100gbe"};
    for (size_t i = 0; i < COUNT_OF(bits); i++)
        ASSERT_NEAR(parsed(units_parse_rate, bits[i]), 12.5e9, 0);
    ASSERT_NEAR(parsed(units_parse_rate, "1.1GB/s"), 1.1e9, 1e-12);
    ASSERT_NEAR(parsed(units_parse_rate, "2GBps"), 2e9, 0);
    ASSERT_NEAR(parsed(units_parse_rate, "325GiB/s"), 325 * 1073741824.0, 0);

    const char *const either[] = {"100G", "100GB", "100Gb", "100gb/s", "100GBPS"};
    for (size_t i = 0; i < COUNT_OF(either); i++) {
        struct error err;
        double value = 0;
        CU_ASSERT(units_parse_rate(either[i], &value, &err) < 0);
        ASSERT_CONTAINS(err.text, "100Gbit");
        ASSERT_CONTAINS(err.text, "100GB/s");
    }
}

static void durations_add_up(void)
{
    ASSERT_NEAR(parsed(units_parse_duration, "500ms"), 0.5, 0);
    ASSERT_NEAR(parsed(units_parse_duration, "1m30s"), 90, 0);
    ASSERT_NEAR(parsed(units_parse_duration, "2.5"), 2.5, 0);
    ASSERT_NEAR(parsed(units_parse_duration, "7d"), 604800, 0);
    ASSERT_NEAR(parsed(units_parse_duration, "1m30"), -1, 0);
}

static void nonsense_is_refused_by_every_parser(void)
{
    parser *const parsers[] = {units_parse_size,     units_parse_object_size, units_parse_rate,
                               units_parse_duration, units_parse_percent,     units_parse_number,
                               units_parse_count};
    const char *const bad[] = {"", " ", "-1", "nan", "inf", "0x10", "1,5", "1e3", ".", "4 4", "4x"};
    for (size_t p = 0; p < COUNT_OF(parsers); p++)
        for (size_t i = 0; i < COUNT_OF(bad); i++)
            ASSERT_NEAR(parsed(parsers[p], bad[i]), -1, 0);
    ASSERT_NEAR(parsed(units_parse_count, "1.5"), -1, 0);
    ASSERT_NEAR(parsed(units_parse_size, "99999999P"), -1, 0);
}

static void figures_are_printed_with_their_units(void)
{
    ASSERT_TEXT(units_rate(211.14e9).text, "211.1 GB/s");
    ASSERT_TEXT(units_rate(2.3e9).text, "2.30 GB/s");
    ASSERT_TEXT(units_rate(999.99e6).text, "1.00 GB/s");
    ASSERT_TEXT(units_bit_rate(12.5e9).text, "100 Gbit/s");
    ASSERT_TEXT(units_binary(16777216).text, "16 MiB");
    ASSERT_TEXT(units_decimal(3.84e12).text, "3.84 TB");
    ASSERT_TEXT(units_duration(85e-6).text, "85 us");
    ASSERT_TEXT(units_duration(200).text, "3 min 20 s");
    ASSERT_TEXT(units_duration(7500).text, "2 h 5 min");
}

UNIT_MAIN(CASE(drive_sizes_are_binary_and_object_sizes_follow_warp), CASE(rates_say_bits_or_bytes),
          CASE(durations_add_up), CASE(nonsense_is_refused_by_every_parser),
          CASE(figures_are_printed_with_their_units))
