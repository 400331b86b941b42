/* Where the document goes: standard output, and the files named with -o. */
#pragma once

#include "cli/command.h"

/* Refuses a file that could not be written, before anything is measured. */
int output_check(struct invocation *inv);

/* Writes every -o file. One that fails is named on standard error, and the rest are still tried. */
int output_write_files(struct invocation *inv);

/* Prints the report, or with --json the document. */
int output_print(struct invocation *inv);
