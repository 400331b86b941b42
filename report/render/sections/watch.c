/* What the servers and the load generators did under a watched load. */
#include "report/render/sections.h"

/* The words for a window's `limit`, and for each kind of its traffic. */
static const char *words_for(const char *key)
{
    static const char *const words[][2] = {
        {"drive", "a drive was full"},
        {"nic", "a link was full"},
        {"cpu", "a server ran out of CPU"},
        {"memory", "a server ran out of memory"},
        {"generator-nic", "a generator's link was full"},
        {"generator-cpu", "a generator ran out of CPU"},
        {"generator-memory", "a generator ran out of memory"},
        {"concurrency", "too little concurrency"},
        {"network", "likely held back by the network"},
        {"latency", "nothing was full"},
        {"drive-write", "drives wrote"},
        {"drive-read", "drives read"},
        {"nic-tx", "links sent"},
        {"nic-rx", "links received"},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal(key, words[i][0]))
            return words[i][1];
    return "";
}

const char *watch_phrase_limit(const struct watch_window *window)
{
    return words_for(window ? window->limit : NULL);
}

/* Unlike phrase_percent, this shows a zero that was measured. */
static const char *percent(double fraction)
{
    return phrase_if(!isnan(fraction), "%.0f%%", 100 * fraction);
}

static void add_verdict(struct table *table, bool saturated, const char *error)
{
    table_text(table, "", error ? "not watched" : phrase_if(saturated, "full"))->tone = TONE_WARN;
}

static const char *name_of(const struct watch_host *host)
{
    return JOIN(" ", host->host, phrase_if(!host->server, "(load)"));
}

/* Draws the rows that are marked as full, and as many of the others as there is room for. */
static void draw_some(struct page *page, struct table table)
{
    __typeof__(table.rows) all = table.rows;
    table.rows = (__typeof__(all)){0};
    for (int full = 1; all.count > page->most_rows && full >= 0; full--)
        EACH(row, all)
            if (table.rows.count < page->most_rows &&
                text_equal(row->cells[row->count - 1].text, "full") == full)
                PUSH(table.rows, row);
    if (!table.rows.count)
        table.rows = all;
    page_table(page, &table);
    if (table.rows.count < all.count)
        page_paragraph(page, TONE_QUIET, "And %zu more; --json has them all.",
                       all.count - table.rows.count);
}

static void draw_drives(struct page *page, const struct watch_window *window)
{
    struct table table = {0};
    EACH(host, window->hosts) {
        EACH(drive, host->drives) {
            table_row(&table);
            table_text(&table, "Drive", JOIN(" ", host->host, drive->path));
            table_number(&table, "Write", phrase_rate(drive->write_bytes_per_second));
            table_number(&table, "Read", phrase_rate(drive->read_bytes_per_second));
            table_number(&table, "Busy", percent(KNOWN(drive, busy_fraction)));
            table_spare_number(&table, "Queue", phrase_if(HAS(drive, queue), "%.1f", drive->queue));
            table_spare_number(&table, "Wait", phrase_latency(drive->wait_seconds * 1e9));
            table_number(&table, "Of measured", percent(KNOWN(drive, used_fraction)));
            add_verdict(&table, drive->saturated, drive->error);
        }
    }
    draw_some(page, table);
}

static void draw_nics(struct page *page, const struct watch_window *window)
{
    struct table table = {0};
    EACH(host, window->hosts) {
        EACH(nic, host->nics) {
            table_row(&table);
            table_text(&table, "Link", JOIN(" ", name_of(host), nic->interface));
            table_number(&table, "Sent", phrase_rate(nic->tx_bytes_per_second));
            table_number(&table, "Received", phrase_rate(nic->rx_bytes_per_second));
            table_number(&table, "Used", phrase_or(percent(KNOWN(nic, used_fraction)), "unknown"));
            table_spare_number(&table, "Of", phrase_link_speed(nic->capacity_bytes_per_second));
            table_number(&table, "Flows", phrase_if(HAS(nic, queue_seconds), "%.1f", nic->flows));
            table_spare_number(&table, "Queue", phrase_latency(nic->queue_seconds * 1e9));
            add_verdict(&table, nic->saturated, NULL);
        }
    }
    draw_some(page, table);
}

static void draw_hosts(struct page *page, const struct watch_window *window)
{
    struct table table = {0};
    EACH(host, window->hosts) {
        const struct watch_cpu *cpu = &host->cpu;
        const struct watch_pressure *pressure = &host->pressure;
        table_row(&table);
        table_text(&table, "Host", name_of(host));
        table_number(&table, "CPUs busy", percent(KNOWN(cpu, busy_fraction)));
        table_number(&table, "Own CPUs",
                     phrase_if(cpu->process, "%.2f of %.3g", cpu->process_cpus,
                               cpu->quota_cpus > 0 ? cpu->quota_cpus : (double)cpu->cpus));
        table_number(&table, "Throttled", percent(KNOWN(cpu, throttled_fraction)));
        table_spare_number(&table, "Pressure CPU/IO/memory",
                           JOIN("/", percent(KNOWN(pressure, cpu)), percent(KNOWN(pressure, io)),
                                percent(KNOWN(pressure, memory))));
        table_number(&table, "Resent",
                     phrase_if(!host->error, "%.1f%%", 100 * host->retransmitted_fraction));
        add_verdict(&table, cpu->saturated, host->error);
    }
    draw_some(page, table);
}

static void draw_traffic(struct page *page, const struct watch_window *window)
{
    struct table table = {0};
    EACH(traffic, window->traffic) {
        table_row(&table);
        table_text(&table, "For each client byte", words_for(traffic->kind));
        table_number(&table, "Bytes", arena_printf("%.2f", traffic->measured));
        table_number(&table, "Model", phrase_if(HAS(traffic, model), "%.2f", traffic->model));
        table_text(&table, "", phrase_if(traffic->excess, "other traffic"))->tone = TONE_WARN;
        bool cached =
            text_equal(traffic->kind, "drive-read") && traffic->measured < traffic->model / 2;
        table_text(&table, "", phrase_if(cached, "mostly from the page cache"));
    }
    page_table(page, &table);
}

void watch_draw(struct page *page, const struct watch_window *window)
{
    page_paragraph(page, TONE_STRONG, "%s", phrase_or(window->summary, ""));
    draw_drives(page, window);
    draw_nics(page, window);
    draw_hosts(page, window);
    draw_traffic(page, window);
}

static void draw(struct page *page, const struct result *result)
{
    EACH(operation, result->s3.operations) {
        if (!operation->watch)
            continue;
        page_heading(page, JOIN(" ", "The servers under", operation->watch->label));
        watch_draw(page, operation->watch);
    }
}

const struct section watch_section = {.draw = draw};
