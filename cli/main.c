#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cluster/agent.h"
#include "result/file.h"
#include "result/redact.h"

static bool has_flag(char *const *argv, const char *flag)
{
    for (; *argv && !text_equal(*argv, "--"); argv++)
        if (text_equal(*argv, flag))
            return true;
    return false;
}

static bool wants_help(char *const *argv)
{
    return has_flag(argv, "--help") || has_flag(argv, "-help") || has_flag(argv, "-h");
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

static int refuse(const struct invocation *inv, bool json)
{
    const char *message = console_signals ? "interrupted" : inv->err.text;
    console_line(message);
    struct result *result = result_new(inv->command ? inv->command->name : NULL);
    result->error.message = message;
    int status = cli_record_status(result, STATUS_REFUSED);
    if (inv->options->files.redact)
        result_redact(result, inv->options, &inv->words);
    if (json)
        result_print(result, STDOUT_FILENO);
    return status;
}

static int run_command(struct invocation *inv, char *const *argv)
{
    const struct command *command = inv->command;
    json_t *given = arena_json(json_object());
    int rc = opt_parse(command->groups, argv, given, &inv->words, &inv->err);
    /* Also after an error, which is to be told as --json and --redact ask. */
    options_from_json(given, inv->options, &inv->err);
    if (rc == 0)
        rc = output_check(inv);
    if (rc < 0)
        return rc;
    console_set_quiet(inv->options->files.quiet);
    inv->result = result_new(command->name);
    inv->result->options = arena_json(opt_without(command->groups, given, OPT_SECRET | OPT_LOCAL));
    rc = command->run(inv);
    return rc < 0 ? rc : cli_analyse(inv);
}

/* Results that could not be saved are still printed. */
static int deliver(struct invocation *inv)
{
    cli_conclude(inv);
    if (inv->options->files.redact)
        result_redact(inv->result, inv->options, &inv->words);
    inv->unsaved |= output_write_files(inv) < 0;
    int status = cli_conclude(inv);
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
    static struct invocation inv;
    char *const *argv = arguments + (argc > 0);
    console_catch_signals();
    fill_standard_descriptors();
    json_set_alloc_funcs(xmalloc, free);
    if (text_equal(*argv, "agent"))
        _exit(agent_serve(cli_probes));
    if (text_equal(*argv, "--version") || text_equal(*argv, "version") || text_equal(*argv, "-V")) {
        printf("hwceil %s\n", hwceil_version());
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
    inv.options = ARENA_NEW(struct options);
    if ((inv.command ? run_command(&inv, argv) : unknown_command(*argv, &inv.err)) < 0)
        return refuse(&inv, has_flag(argv, "--json") || inv.options->files.json);
    return deliver(&inv);
}
