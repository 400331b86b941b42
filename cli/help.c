#include "cli/help.h"

#include <stdio.h>
#include <string.h>

bool help_in_family(const struct command *command, const char *word)
{
    return text_starts(command->name, word) && command->name[strlen(word)] == ' ';
}

void help_overview(const char *family)
{
    puts("hwceil measures drives and networks, and says what PUT and GET throughput they allow an\n"
         "object store, which part sets that limit, and what to fix.\n\n"
         "Usage: hwceil COMMAND [OPTION...] [ARGUMENT...]\n\n"
         "Commands:");
    for (const struct command *const *command = cli_commands; *command; command++)
        if (!family || help_in_family(*command, family))
            printf("  %-17s %s\n", (*command)->name, (*command)->summary);
    puts(
        "\n'hwceil COMMAND --help' lists a command's options, and 'hwceil --version' the version.\n"
        "An option can also be set in the environment: --block-size is HWCEIL_BLOCK_SIZE.\n\n"
        "Exit status:\n"
        "  0  finished, and nothing failed        2  refused before any load\n"
        "  1  finished, with a failing finding    3  a measurement could not finish");
}

void help_command(const struct command *command)
{
    AUTO_TEXT struct text options = {0};
    opt_help(command->groups, &options);
    AUTO_FREE char *details = xstrdup(command->details ? command->details : command->summary);
    printf("Usage: hwceil %s %s\n\n%s\n%s", command->name, command->usage ? command->usage : "",
           text_trim(details), text_string(&options));
}
