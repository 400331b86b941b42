#include "result/pseudonyms.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/list.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdefABCDEF"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WORD_ENDS " \t\n\"'`"
#define LONGEST_WORD 4096

static json_t *table_of(struct pseudonyms *names, enum secret kind)
{
    if (!names->by_kind[kind])
        names->by_kind[kind] = json_object();
    return names->by_kind[kind];
}

void pseudonyms_learn(struct pseudonyms *names, enum secret kind, const char *name)
{
    if (name && *name)
        json_object_set_new(table_of(names, kind), name, json_null());
}

static const char *assign(struct pseudonyms *names, enum secret kind, const char *name,
                          size_t number)
{
    static const char *const stems[SECRET_KINDS] = {
        "host", "/path", "serial", "wwn", "address", "endpoint", "bucket", "nic", "redacted"};
    /* Whether a path is a raw device changes what a report says about it. */
    bool device =
        kind == SECRET_PATH && text_starts(name, "/dev/") && !text_starts(name, "/dev/shm");
    doc_set_format(table_of(names, kind), name, "%s%s%zu", device ? "/dev" : "", stems[kind],
                   number);
    return doc_str(table_of(names, kind), name, "redacted");
}

const char *pseudonyms_of(struct pseudonyms *names, enum secret kind, const char *name)
{
    const char *known = *name ? doc_str(table_of(names, kind), name, NULL) : "";
    return known ? known : assign(names, kind, name, json_object_size(table_of(names, kind)) + 1);
}

/* A dot or a small number is a name in its own field, but in a sentence it is something else. */
static void add_spelling(struct pseudonyms *names, const char *spelling, const char *pseudonym)
{
    size_t length = strlen(spelling);
    bool figure = length < 5 && strspn(spelling, DIGITS "./") == length;
    if (!figure && !doc_get(names->spellings, spelling))
        doc_set_str(names->spellings, spelling, pseudonym);
}

static char *replaced(const char *text, char character, const char *with)
{
    struct text out = {0};
    for (; *text; text++)
        text_add_bytes(&out, *text == character ? with : text,
                       *text == character ? strlen(with) : 1);
    return text_take(&out);
}

/* As a message prints it, as a fio command quotes it, and a host without its login or domain. */
static void add_other_spellings(struct pseudonyms *names, enum secret kind, const char *name,
                                const char *pseudonym)
{
    AUTO_FREE char *printable = xstrdup(name);
    text_make_printable(printable);
    add_spelling(names, printable, pseudonym);
    if (kind == SECRET_PATH) {
        AUTO_FREE char *for_fio = replaced(name, ':', "\\:");
        AUTO_FREE char *both = replaced(for_fio, '\'', "'\\''");
        AUTO_FREE char *for_shell = replaced(name, '\'', "'\\''");
        add_spelling(names, both, pseudonym);
        add_spelling(names, for_shell, pseudonym);
    } else if (kind == SECRET_HOST) {
        const char *at = strrchr(name, '@'), *host = at ? at + 1 : name;
        AUTO_FREE char *first_label = xstrndup(host, strcspn(host, "."));
        add_spelling(names, host, pseudonym);
        add_spelling(names, first_label, pseudonym);
    }
}

static int longest_first(const void *a, const void *b)
{
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left < right) - (left > right);
}

static void list_lengths(struct pseudonyms *names)
{
    size_t *lengths = xcalloc(json_object_size(names->spellings) + 1, sizeof *lengths), count = 0;
    const char *spelling;
    json_t *pseudonym;
    json_object_foreach(names->spellings, spelling, pseudonym)
        lengths[count++] = strlen(spelling);
    qsort(lengths, count, sizeof *lengths, longest_first);
    for (size_t i = 0; i < count; i++)
        if (!i || lengths[i] != lengths[names->length_count - 1])
            lengths[names->length_count++] = lengths[i];
    names->lengths = lengths;
}

static int in_natural_order(const void *a, const void *b)
{
    return strverscmp(a, b);
}

void pseudonyms_number(struct pseudonyms *names)
{
    const char *name;
    json_t *pseudonym;
    names->spellings = json_object();
    for (enum secret kind = 0; kind < SECRET_KINDS; kind++) {
        struct texts sorted = {0};
        json_object_foreach(table_of(names, kind), name, pseudonym)
            PUSH(sorted, name);
        list_sort(&sorted, in_natural_order);
        EACH(each, sorted)
            add_spelling(names, each, assign(names, kind, each, each_index + 1));
    }
    for (enum secret kind = 0; kind < SECRET_KINDS; kind++) {
        json_object_foreach(table_of(names, kind), name, pseudonym)
            add_other_spellings(names, kind, name, json_string_value(pseudonym));
    }
    list_lengths(names);
}

static bool in_word(char character)
{
    return isalnum((unsigned char)character);
}

/* The longest known name at `text` that ends where a word does. */
static size_t match_known(const struct pseudonyms *names, const char *text, size_t left,
                          const char **pseudonym)
{
    for (size_t i = 0; i < names->length_count; i++) {
        size_t length = names->lengths[i];
        if (length > left || (in_word(text[length - 1]) && in_word(text[length])))
            continue;
        AUTO_FREE char *candidate = xstrndup(text, length);
        *pseudonym = doc_str(names->spellings, candidate, NULL);
        if (*pseudonym)
            return length;
    }
    return 0;
}

/* The bytes of `word` that are not the sentence's punctuation. */
static size_t without_ending(const char *word, size_t length)
{
    while (length && strchr(".,:;)]", word[length - 1]))
        length--;
    return length;
}

static size_t match_address(const char *word)
{
    unsigned char binary[16];
    const size_t lengths[] = {without_ending(word, strspn(word, HEX ":.")), strspn(word, HEX ":"),
                              without_ending(word, strspn(word, DIGITS "."))};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        AUTO_FREE char *address = xstrndup(word, lengths[i]);
        bool mac = lengths[i] == 17 && address[2] == ':' && address[14] == ':';
        if (text_starts(address, "127.") || text_equal(address, "::1") || lengths[i] < 3 ||
            in_word(word[lengths[i]]))
            continue;
        if (mac || inet_pton(AF_INET, address, binary) == 1 ||
            inet_pton(AF_INET6, address, binary) == 1)
            return lengths[i];
    }
    return 0;
}

/* node7:9000 in a tool's message. Fewer digits are a line number, and hex is a PCI id. */
static bool is_host_with_port(const char *word, size_t length)
{
    return strspn(word, LETTERS) && strspn(word, HEX) < length && word[length] == ':' &&
           strspn(word + length + 1, DIGITS) >= 4 && !text_starts(word, "localhost:");
}

/* login@host, host:port, or a name of three labels or more whose last is a word. */
static size_t match_host(const char *word)
{
    size_t length = without_ending(word, strspn(word, LETTERS DIGITS "-.@")), dots = 0, last = 0;
    for (size_t i = 0; i < length; i++) {
        if (word[i] == '@')
            return i && i + 1 < length ? length : 0;
        dots += word[i] == '.';
        last = word[i] == '.' ? i + 1 : last;
    }
    if (is_host_with_port(word, length))
        return length;
    bool named = length > last + 1 && strspn(word + last, LETTERS) == length - last;
    return dots >= 2 && named && word[length] != '_' && in_word(*word) ? length : 0;
}

/* Remedies name the kernel's files, which are the same everywhere. */
static bool is_system_path(const char *word)
{
    static const char *const starts[] = {"/sys/",     "/proc/",  "/etc/fstab", "/dev/null",
                                         "/dev/zero", "/dev/sd", "/dev/nvme",  "/dev/vd",
                                         "/dev/loop", "/dev/ng"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts(word, starts[i]))
            return true;
    return false;
}

/* Something that no field names, known by its shape alone. */
static size_t match_shape(const char *text, enum secret *kind)
{
    AUTO_FREE char *word = xstrndup(text, LONGEST_WORD);
    word[strcspn(word, WORD_ENDS)] = '\0';
    size_t length = without_ending(word, strlen(word)), head = strspn(word, LETTERS DIGITS "-.");
    size_t dots = strspn(word, ".~");
    *kind = head && text_starts(word + head, "://") ? SECRET_ENDPOINT : SECRET_PATH;
    if ((head && text_starts(word + head, ":/")) ||
        (word[dots] == '/' && length > dots + 1 && !is_system_path(word)))
        return length;
    *kind = SECRET_INTERFACE; /* udev names some after their hardware address */
    if ((text_starts(word, "enx") || text_starts(word, "wlx")) && strspn(word + 3, HEX) == 12)
        return 15;
    *kind = SECRET_ADDRESS;
    length = match_address(word);
    if (length)
        return length;
    *kind = SECRET_HOST;
    return match_host(word);
}

void pseudonyms_rewrite(struct pseudonyms *names, const char *text, struct text *out)
{
    const char *end = text + strlen(text);
    for (const char *at = text; at < end;) {
        const char *pseudonym = NULL;
        enum secret kind = SECRET_OTHER;
        size_t known = 0, shaped = 0;
        if (at == text || !in_word(at[-1]))
            known = match_known(names, at, (size_t)(end - at), &pseudonym);
        if (at == text || strchr(WORD_ENDS "=([<>,;:@", at[-1]))
            shaped = match_shape(at, &kind);
        if (shaped > known) {
            AUTO_FREE char *name = xstrndup(at, shaped);
            pseudonym = pseudonyms_of(names, kind, name);
        }
        if (pseudonym)
            text_add(out, pseudonym);
        else
            text_add_bytes(out, at, 1);
        at += !pseudonym ? 1 : shaped > known ? shaped : known;
    }
}

void pseudonyms_free(struct pseudonyms *names)
{
    for (enum secret kind = 0; kind < SECRET_KINDS; kind++)
        json_decref(names->by_kind[kind]);
    json_decref(names->spellings);
    free(names->lengths);
    *names = (struct pseudonyms){0};
}
