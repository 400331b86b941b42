/* Every command, in the order of the help, and every probe. */
#include "cli/command.h"

const struct command *const cli_commands[] = {
    NULL,
};

const struct probe *const cli_probes[] = {
    NULL,
};
