/* Text files as people save them. */
#pragma once

#include "core/error.h"
#include "core/text.h"

/*
 * Rewrites `text` as UTF-8 with plain line ends: decodes UTF-16 that has a byte-order mark, drops
 * byte-order marks, and turns CRLF into LF. A lone CR, which progress meters use to overwrite a
 * line, becomes LF too. Clean text is left as it is, without a copy.
 * Anything else gives -EILSEQ, and stays in `text` undecoded but with plain line ends.
 */
int encoding_normalise(struct text *text, struct error *err);

/* Takes out a terminal's colour codes, and makes a mail program's no-break spaces plain. */
void encoding_drop_styling(struct text *text);
