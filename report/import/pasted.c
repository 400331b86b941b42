/* Text copied from a terminal: colour codes, prompts and command lines. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/encoding.h"
#include "report/import/source.h"

#define PROMPT_MARKS "#$%>"
#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

void pasted_clean(struct text *text)
{
    encoding_drop_styling(text);
    size_t kept = 0;
    for (size_t i = 0; i < text->length; i++) {
        char byte = text->data[i];
        bool line_start = kept == 0 || text->data[kept - 1] == '\n';
        if (!line_start || !byte || !strchr(" \t>|", byte))
            text->data[kept++] = byte;
    }
    text->length = kept;
    text_add(text, "");
    text->data[kept] = '\0';
}

void pasted_erase_rules(char *line)
{
    for (unsigned char *at = (unsigned char *)line; *at; at++) {
        if (at[0] == 0xe2 && at[1] >= 0x94 && at[1] <= 0x96 && at[2])
            memset(at, ' ', 3);
        else if (*at == '|')
            *at = ' ';
    }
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
        size_t room = PASTED_LINE_BYTES - line->length, wanted = length - continued;
        text_add_bytes(line, *cursor, wanted < room ? wanted : room);
        *cursor = stop ? stop + 1 : end;
    }
    return true;
}

void pasted_command_free(struct pasted_command *command)
{
    free(command->host);
    strlist_free(&command->words);
    *command = (struct pasted_command){0};
}

void pasted_command_move(struct pasted_command *to, struct pasted_command *from)
{
    pasted_command_free(to);
    *to = *from;
    *from = (struct pasted_command){0};
}

const char *pasted_option(const struct pasted_command *command, const char *const *names)
{
    for (size_t i = command->words.count; i--;) {
        for (const char *const *name = names; *name; name++) {
            if (!text_starts(command->words.items[i], *name))
                continue;
            const char *rest = command->words.items[i] + strlen(*name);
            if (!*rest)
                return i + 1 < command->words.count ? command->words.items[i + 1] : "";
            if (*rest == '=' || isdigit((unsigned char)*rest))
                return rest + (*rest == '=');
        }
    }
    return NULL;
}

static bool names_program(const char *word, const char *program)
{
    size_t length = strlen(word), wanted = strlen(program);
    return text_ends(word, program) &&
           (length == wanted || strchr("/#$(", word[length - wanted - 1]));
}

static bool was_started_elsewhere(const struct strlist *words, size_t tool_at)
{
    static const char *const launchers[] = {"ssh",     "pdsh",   "pssh",   "clush", "ansible",
                                            "kubectl", "docker", "podman", "srun",  "oc"};
    for (size_t i = 0; i < tool_at; i++)
        for (size_t j = 0; j < COUNT_OF(launchers); j++)
            if (names_program(words->items[i], launchers[j]))
                return true;
    return false;
}

static bool has_prompt(const struct strlist *words, size_t tool_at)
{
    for (size_t i = 0; i < tool_at; i++)
        if (strchr(PROMPT_MARKS, words->items[i][strlen(words->items[i]) - 1]))
            return true;
    return strpbrk(words->items[tool_at], "#$") != NULL;
}

/* Where the name begins in host:~ #, [host ~]$ or host%. A bare shell shows its own name there. */
static const char *name_without_user(const struct strlist *words, size_t tool_at)
{
    const char *first = words->items[words->items[0][0] == '(' && tool_at > 1]; /* after (venv) */
    const char *name = first + (*first == '['), *after = name + strspn(name, HOST_LETTERS);
    if (!isalnum((unsigned char)*name) || text_starts(name, "bash") || text_starts(name, "sh-") ||
        text_starts(name, "root") || !has_prompt(words, tool_at))
        return NULL;
    bool bracketed = *first == '[' && !*after;
    bool before_folder = *after == ':' && !isdigit((unsigned char)after[1]) && after[1] != '\\';
    return bracketed || before_folder || (*after && strchr(PROMPT_MARKS, *after)) ? name : NULL;
}

static char *prompt_host(const struct strlist *words, size_t tool_at)
{
    if (was_started_elsewhere(words, tool_at))
        return xstrdup("");
    const char *name = NULL;
    for (size_t i = 0; !name && i <= tool_at; i++) {
        const char *at = strchr(words->items[i], '@');
        name = at ? at + 1 : NULL;
    }
    if (!name)
        name = name_without_user(words, tool_at);
    size_t length = name ? strspn(name, HOST_LETTERS) : 0;
    /* Every machine that was never given a name is called localhost. */
    return length && !text_starts(name, "localhost") ? xstrndup(name, length) : NULL;
}

/* Cuts `word` at the bracket that closes a subshell around the command, and says if it did. */
static bool ends_subshell(char *word, size_t *depth)
{
    for (char *at = word; *at; at++) {
        if (*at == ')' && *depth == 0) {
            *at = '\0';
            return true;
        }
        if (*at == '(')
            ++*depth;
        else if (*at == ')')
            --*depth;
    }
    return false;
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
    command->prompted = has_prompt(&words, at);
    size_t depth = 0;
    bool ended = false;
    for (at++; !ended && at < words.count && !text_equal(words.items[at], ";"); at++) {
        ended = ends_subshell(words.items[at], &depth);
        if (*words.items[at])
            strlist_add(&command->words, words.items[at]);
    }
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
