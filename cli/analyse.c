#include "cli/command.h"

int cli_analyse(struct invocation *inv)
{
    inv->analysed = true;
    return 0;
}
