/* Text copied from a terminal: colour codes, prompts and command lines. */
#include <stdlib.h>
#include <string.h>

#include "report/import/source.h"

#define MOST_LINE_BYTES 16384
#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* The length of the escape sequence at `at`. It never runs past the end of a line. */
static size_t escape_length(const char *at)
{
    size_t length = 2;
    if (at[1] == ']') { /* a window title */
        length += strcspn(at + 2, "\a\033\n");
        return length + (at[length] == '\a');
    }
    if (at[1] == '[')
        length += strspn(at + 2, "0123456789:;<=>? ");
    else if (at[1] != '(')
        length = 1;
    return length + (at[length] && at[length] != '\n');
}

void pasted_strip_escapes(struct text *text)
{
    size_t kept = 0;
    for (size_t i = 0; i < text->length;) {
        if (text->data[i] == '\033') {
            i += escape_length(text->data + i);
        } else if (text_starts(text->data + i, "\u00a0")) { /* as mail and chat programs paste */
            text->data[kept++] = ' ';
            i += 2;
        } else {
            text->data[kept++] = text->data[i++];
        }
    }
    text->length = kept;
    text_add(text, "");
    text->data[kept] = '\0';
}

bool pasted_next_line(const char **cursor, const char *end, struct text *line)
{
    if (*cursor >= end)
        return false;
    line->length = 0;
    for (bool continued = true; continued && *cursor < end;) {
        const char *stop = memchr(*cursor, '\n', (size_t)(end - *cursor));
        size_t length = (size_t)((stop ? stop : end) - *cursor);
        continued = length >= 2 && memcmp(*cursor + length - 2, " \\", 2) == 0;
        size_t room = MOST_LINE_BYTES - line->length, wanted = length - continued;
        text_add_bytes(line, *cursor, wanted < room ? wanted : room);
        *cursor = stop ? stop + 1 : end;
        if (continued && end - *cursor >= 2 && memcmp(*cursor, "> ", 2) == 0)
            *cursor += 2; /* the shell's second prompt */
    }
    return true;
}

void pasted_command_free(struct pasted_command *command)
{
    free(command->host);
    command->host = NULL;
    strlist_free(&command->words);
    command->words = (struct strlist){0};
}

static bool names_program(const char *word, const char *program)
{
    size_t length = strlen(word), wanted = strlen(program);
    return text_ends(word, program) &&
           (length == wanted || strchr("/#$(", word[length - wanted - 1]));
}

/* The host in user@host:~$ or [user@host ~]#, unless the tool was started somewhere else. */
static char *prompt_host(const struct strlist *words, size_t tool_at)
{
    static const char *const launchers[] = {"ssh",     "pdsh",   "pssh",   "clush", "ansible",
                                            "kubectl", "docker", "podman", "srun",  "oc"};
    const char *name = NULL;
    for (size_t i = 0; i < tool_at; i++) {
        for (size_t j = 0; j < COUNT_OF(launchers); j++)
            if (names_program(words->items[i], launchers[j]))
                return NULL;
        const char *at = strchr(words->items[i], '@');
        if (!name && at)
            name = at + 1;
    }
    size_t length = name ? strspn(name, HOST_LETTERS) : 0;
    /* Every machine that was never given a name is called localhost. */
    return length && !text_starts(name, "localhost") ? xstrndup(name, length) : NULL;
}

/* Splits at blanks outside quotes, and drops the quotes. ; | and & are words of their own. */
static void split_words(const char *line, struct strlist *words)
{
    AUTO_TEXT struct text word = {0};
    char quote = 0;
    for (const char *at = line;; at++) {
        if (!*at || (!quote && strchr(" \t;|&", *at))) {
            if (word.length)
                strlist_add(words, word.data);
            word.length = 0;
            if (!*at)
                return;
            if (strchr(";|&", *at))
                strlist_add(words, ";");
        } else if (quote && *at == quote) {
            quote = 0;
        } else if (!quote && strchr("'\"", *at) && word.length && at[-1] == '=') {
            quote = *at;
        } else if (quote || !strchr("'\"", *at)) {
            text_add_bytes(&word, at, 1);
        }
    }
}

bool pasted_command(const char *line, const char *tool, struct pasted_command *command)
{
    if (!strstr(line, tool))
        return false;
    AUTO_STRLIST struct strlist words = {0};
    split_words(line, &words);
    size_t at = 0;
    while (at + 1 < words.count && !names_program(words.items[at], tool))
        at++;
    if (at + 1 >= words.count)
        return false;
    pasted_command_free(command);
    command->host = prompt_host(&words, at);
    for (at++; at < words.count && !text_equal(words.items[at], ";"); at++)
        strlist_add(&command->words, words.items[at]);
    return true;
}

char *pasted_drive_of(const char *file)
{
    while (text_starts(file, "./"))
        file += strspn(file + 1, "/") + 1;
    if (!strchr(file, '/') || strpbrk(file, "$`{*"))
        return NULL;
    if (text_starts(file, "/dev/") && !text_starts(file, "/dev/shm/"))
        return xstrdup(file);
    size_t length = (size_t)(strrchr(file, '/') - file);
    while (length && file[length - 1] == '/')
        length--;
    return xstrndup(file, length ? length : 1);
}
