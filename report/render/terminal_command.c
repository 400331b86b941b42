/* Folds a shell command to the terminal's width without changing what it means. */
#include <string.h>

#include "report/render/glyphs.h"
#include "report/render/terminal.h"

#define RIGHT_EDGE (TERMINAL_COLUMNS - 2) /* leaves room for " \" or "'\" */

struct folder {
    struct text *out;
    size_t indent, column;
};

/* The open quote after the character at `*at`, which is stepped over, with what it escapes. */
static char step(const char **at, char quote)
{
    char first = **at;
    if (first == '\\' && quote != '\'' && (*at)[1])
        (*at)++;
    size_t length = text_utf8_length(*at);
    *at += length ? length : 1;
    if (quote)
        return (char)(first == quote ? '\0' : quote);
    return (char)(first == '\'' || first == '"' ? first : '\0');
}

static size_t word_length(const char *word)
{
    const char *at = word;
    for (char quote = '\0'; *at && (quote || (*at != ' ' && *at != '\n'));)
        quote = step(&at, quote);
    return (size_t)(at - word);
}

static void start_line(struct folder *folder, const char *ending, size_t indent)
{
    text_printf(folder->out, "%s\n%*s", ending, (int)indent, "");
    folder->column = indent;
}

/* A word wider than a line goes on in the first column: an indent would split it in two. */
static void add_word(struct folder *folder, const char *word)
{
    for (char quote = '\0'; *word;) {
        const char *end = word;
        char after = step(&end, quote);
        AUTO_FREE char *piece = xstrndup(word, (size_t)(end - word));
        size_t width = glyphs_width(piece);
        if (folder->column + width > RIGHT_EDGE) {
            start_line(folder, quote == '\'' ? "'\\" : "\\", 0);
            text_add(folder->out, quote == '\'' ? "'" : "");
            folder->column = quote == '\'';
        }
        text_add(folder->out, piece);
        folder->column += width;
        quote = after;
        word = end;
    }
}

/* A backslash does not continue a comment, so each of its lines is a comment of its own. */
static void add_comment(struct folder *folder, const char *comment)
{
    for (;;) {
        size_t length = glyphs_fit_words(comment, RIGHT_EDGE - folder->indent);
        text_add_bytes(folder->out, comment, length);
        comment += length + strspn(comment + length, " ");
        if (!*comment)
            return;
        start_line(folder, "", folder->indent);
        text_add(folder->out, "# ");
    }
}

void terminal_command(struct text *out, const char *command, size_t indent)
{
    struct folder folder = {out, indent, indent};
    bool fresh = true;
    for (command += strspn(command, " \n"); *command; command += strspn(command, " ")) {
        if (*command == '\n') {
            command += strspn(command, " \n");
            if (*command)
                start_line(&folder, "", indent);
            fresh = true;
            continue;
        }
        bool comment = *command == '#';
        size_t length = comment ? strcspn(command, "\n") : word_length(command);
        AUTO_FREE char *raw = xstrndup(command, length);
        AUTO_FREE char *word = glyphs_clean(raw);
        command += length;
        if (!fresh && folder.column + 1 + glyphs_width(word) > RIGHT_EDGE) {
            start_line(&folder, comment ? "" : " \\", comment ? indent : indent + 2);
        } else if (!fresh) {
            text_add(out, " ");
            folder.column++;
        }
        (comment ? add_comment : add_word)(&folder, word);
        fresh = false;
    }
    text_add(out, "\n");
}
