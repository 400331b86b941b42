/* The help pages, on standard output. */
#pragma once

#include "cli/command.h"

/* The list of commands; with `family`, only those whose first word it is. */
void help_overview(const char *family);
void help_command(const struct command *command);

/* Whether `word` is the first of the command's two words. */
bool help_in_family(const struct command *command, const char *word);
