/* Shared by the files of the terminal medium. */
#pragma once

#include "report/render/page.h"

#define TERMINAL_COLUMNS 100
#define TERMINAL_INDENT 2

/* The escape sequence for a tone, or NULL when there is no colour to give. */
const char *terminal_colour(const struct page *page, enum tone tone);

void terminal_table(struct page *page, const struct table *table);

/*
 * Appends a shell command, starting at column `indent`, and folds it so that the lines still
 * mean the same when they are pasted.
 */
void terminal_command(struct text *out, const char *command, size_t indent);
