#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cluster/agent.h"
#include "core/clock.h"
#include "core/file.h"

static bool has_flag(char *const *argv, const char *flag)
{
    for (; *argv && !text_equal(*argv, "--"); argv++)
        if (text_equal(*argv, flag))
            return true;
    return false;
}

static bool wants_help(char *const *argv)
{
    return has_flag(argv, "--help") || has_flag(argv, "-h");
}

static bool is_family(const char *word)
{
    for (const struct command *const *command = cli_commands; word && *command; command++)
        if (help_in_family(*command, word))
            return true;
    return false;
}

/* Finds the command that *argv begins with, and moves *argv past its words. */
static const struct command *take_command(char *const **argv)
{
    char *const *words = *argv;
    for (const struct command *const *command = cli_commands; *words && *command; command++) {
        const char *name = (*command)->name;
        bool two = help_in_family(*command, words[0]);
        if (two ? text_equal(name + strlen(words[0]) + 1, words[1]) : text_equal(name, words[0])) {
            *argv += 1 + two;
            return *command;
        }
    }
    return NULL;
}

static int unknown_command(const char *word, struct error *err)
{
    if (!word || *word == '-')
        return error_set(err, EINVAL, "the command comes first; hwceil --help lists them");
    if (!is_family(word))
        return error_set(err, EINVAL, "unknown command '%s'; hwceil --help lists them", word);
    AUTO_TEXT struct text names = {0};
    for (const struct command *const *command = cli_commands; *command; command++)
        if (help_in_family(*command, word))
            text_add(&names, (*command)->name + strlen(word));
    return error_set(err, EINVAL, "%s must be followed by one of:%s", word, text_string(&names));
}

static int status_of(const struct invocation *inv)
{
    if (console_signals)
        return 128 + console_first_signal;
    if (doc_bool(inv->doc, "incomplete"))
        return STATUS_INCOMPLETE;
    bool strict = text_equal(doc_str(inv->options, "fail_on", NULL), "warn");
    DOC_EACH(finding, doc_get(inv->doc, "findings"))
        if (doc_severity(finding) >= (strict ? SEVERITY_WARN : SEVERITY_FAIL))
            return STATUS_FAILED;
    return STATUS_OK;
}

static int record_status(json_t *doc, int status)
{
    if (status > 128)
        doc_set_int(doc, "interrupted", status - 128);
    doc_set_int(doc, "exit_status", status);
    return status;
}

static int refuse(const struct invocation *inv, bool json)
{
    const char *message = console_signals ? "interrupted" : inv->err.text;
    console_line(message);
    json_auto_t *doc = doc_new(inv->command ? inv->command->name : NULL);
    doc_set_str(doc_object(doc, "error"), "message", message);
    int status = record_status(doc, console_signals ? 128 + console_first_signal : STATUS_REFUSED);
    if (doc_bool(inv->options, "redact"))
        output_redact(inv, doc);
    if (json) {
        AUTO_TEXT struct text text = {0};
        doc_dump(doc, true, &text);
        file_write_all(STDOUT_FILENO, text.data, text.length);
    }
    return status;
}

static int run_command(struct invocation *inv, char *const *argv)
{
    const struct command *command = inv->command;
    uint64_t started_ns = clock_now_ns();
    int rc = opt_parse(command->groups, argv, inv->options, &inv->words, &inv->err);
    if (rc == 0)
        rc = output_check(inv);
    if (rc < 0)
        return rc;
    console_set_quiet(doc_bool(inv->options, "quiet"));
    inv->doc = doc_new(command->name);
    doc_set(inv->doc, "options",
            opt_without(command->groups, inv->options, OPT_SECRET | OPT_LOCAL));
    rc = command->run(inv);
    if (rc == 0 && !inv->analysed)
        rc = cli_analyse(inv);
    if (!doc_get(inv->doc, "seconds"))
        doc_set_real(inv->doc, "seconds", clock_seconds(clock_now_ns() - started_ns));
    return rc;
}

/* Results that could not be saved are still printed, and the status says that something is amiss.
 */
static int deliver(struct invocation *inv)
{
    int status = record_status(inv->doc, status_of(inv));
    if (doc_bool(inv->options, "redact"))
        output_redact(inv, inv->doc);
    if (output_write_files(inv) < 0 && status < STATUS_INCOMPLETE)
        status = record_status(inv->doc, STATUS_INCOMPLETE);
    int rc = output_print(inv);
    if (rc < 0 && rc != -EPIPE) {
        cli_notice("cannot write to standard output: %s", strerror(-rc));
        return status < STATUS_INCOMPLETE ? STATUS_INCOMPLETE : status;
    }
    return status;
}

/* With a standard descriptor closed, the next file opened would take its place. */
static void fill_standard_descriptors(void)
{
    int fd = 0;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

int main(int argc, char **arguments)
{
    /* Static, and never freed: releasing a large document piece by piece takes seconds. */
    static struct invocation inv;
    char *const *argv = arguments + (argc > 0);
    console_catch_signals();
    fill_standard_descriptors();
    json_set_alloc_funcs(xmalloc, free);
    if (text_equal(*argv, "agent"))
        _exit(agent_serve(cli_probes));
    if (text_equal(*argv, "--version") || text_equal(*argv, "version") || text_equal(*argv, "-V")) {
        printf("hwceil %s\n", doc_version());
        return STATUS_OK;
    }
    bool help = wants_help(argv) || text_equal(*argv, "help");
    argv += text_equal(*argv, "help");
    inv.command = take_command(&argv);
    if (help) {
        if (inv.command)
            help_command(inv.command);
        else
            help_overview(is_family(*argv) ? *argv : NULL);
        return STATUS_OK;
    }
    inv.options = json_object();
    if ((inv.command ? run_command(&inv, argv) : unknown_command(*argv, &inv.err)) < 0)
        return refuse(&inv, has_flag(argv, "--json") || doc_bool(inv.options, "json"));
    return deliver(&inv);
}
