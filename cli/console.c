#include "cli/console.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/command.h"
#include "core/clock.h"
#include "core/units.h"

#define REDRAW_NS (200 * NS_PER_MS)
#define BAR_WIDTH 20

volatile sig_atomic_t console_signals, console_first_signal;

static bool quiet, line_drawn;
static uint64_t drawn_ns, usual_end_ns, latest_end_ns;
static char last_label[128];

static void count_signal(int number)
{
    /* `timeout` signals its child and then its whole group; only a person's Ctrl-C counts twice. */
    if (!console_signals)
        console_first_signal = number;
    if (!console_signals || (number == SIGINT && isatty(STDERR_FILENO)))
        console_signals = console_signals ? 2 : 1;
}

void console_catch_signals(void)
{
    /* No SA_RESTART: a read that waits for the user ends with the signal. */
    struct sigaction action = {.sa_handler = count_signal}, hangup;
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

void console_set_quiet(bool value)
{
    quiet = value;
}

static void erase_line(void)
{
    if (line_drawn)
        fputs("\r\033[K", stderr);
    line_drawn = false;
}

static void print_line(const char *prefix, const char *line)
{
    AUTO_FREE char *safe = xstrdup(line);
    text_make_printable(safe);
    erase_line();
    fprintf(stderr, "%s%s\n", prefix, safe);
}

void console_line(const char *line)
{
    print_line("hwceil: ", line);
}

void cli_notice(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *line = xvasprintf(format, args);
    va_end(args);
    console_line(line);
}

void console_status(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *line = xvasprintf(format, args);
    va_end(args);
    if (!quiet)
        print_line("", line);
}

void console_expect(double usual_seconds, double most_seconds)
{
    usual_end_ns = clock_now_ns() + clock_ns(usual_seconds);
    latest_end_ns = clock_now_ns() + clock_ns(most_seconds);
}

static void add_time_left(struct text *line)
{
    uint64_t now = clock_now_ns();
    if (now < usual_end_ns)
        text_printf(line, "  (about %s left)",
                    units_duration(ceil(clock_seconds(usual_end_ns - now))).text);
    else if (now < latest_end_ns)
        text_printf(line, "  (up to %s left)",
                    units_duration(ceil(clock_seconds(latest_end_ns - now))).text);
}

static void draw_line(const struct cluster_progress *progress)
{
    AUTO_TEXT struct text line = {0};
    if (progress->expected_seconds > 0) {
        double filled = BAR_WIDTH * progress->elapsed_seconds / progress->expected_seconds;
        text_add(&line, "[");
        for (int i = 1; i <= BAR_WIDTH; i++)
            text_add(&line, i <= filled ? "#" : ".");
        text_add(&line, "] ");
    }
    text_printf(&line, "%3.0f s  %s", progress->elapsed_seconds, progress->label);
    if (progress->hosts > 1)
        text_printf(&line, " on %zu hosts", progress->hosts);
    if (progress->bytes_per_second > 0)
        text_printf(&line, "  %s", units_rate(progress->bytes_per_second).text);
    add_time_left(&line);

    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    size_t width = size.ws_col > 1 ? size.ws_col - 1U : 79;
    if (line.length > width)
        line.data[width] = '\0';
    text_make_printable(line.data);
    fprintf(stderr, "\r%s\033[K", line.data);
    line_drawn = true;
    drawn_ns = clock_now_ns();
}

void console_progress(const struct cluster_progress *progress)
{
    if (!progress || quiet) {
        erase_line();
    } else if (isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb")) {
        if (!line_drawn || clock_now_ns() >= drawn_ns + REDRAW_NS)
            draw_line(progress);
    } else if (progress->expected_seconds > 0 &&
               strncmp(last_label, progress->label, sizeof last_label - 1) != 0) {
        snprintf(last_label, sizeof last_label, "%s", progress->label);
        AUTO_TEXT struct text line = {0};
        text_add(&line, progress->label);
        add_time_left(&line);
        print_line("  ", line.data);
    }
}

bool console_confirm(const char *question)
{
    erase_line();
    fprintf(stderr, "%s ", question);
    /* Polled, so that a signal just before the read cannot leave us waiting. */
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    while (!console_signals && poll(&input, 1, 200) <= 0)
        continue;
    char answer[64] = "";
    bool answered = !console_signals && read(STDIN_FILENO, answer, sizeof answer - 1) > 0;
    if (!answered || !isatty(STDIN_FILENO))
        fputs("\n", stderr);
    return text_equal(text_trim(answer), "yes");
}
