/* /etc/default/minio: NAME=VALUE lines, as systemd and a shell both read them. */
#include <string.h>

#include "core/limits.h"
#include "measure/minio/forms.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* The first three name the volumes, in the order in which MinIO looks at them. */
enum name {
    ARGS,
    VOLUMES,
    ENDPOINTS,
    OPTS,
    ADDRESS,
    STORAGE_CLASS,
    SET_DRIVE_COUNT,
    ROOT_USER,
    ROOT_PASSWORD,
    ACCESS_KEY,
    SECRET_KEY,
    CONFIG,
    CONFIG_ENV_FILE,
    NAME_COUNT
};

static const char *const names[NAME_COUNT] = {
    [ARGS] = "MINIO_ARGS",
    [VOLUMES] = "MINIO_VOLUMES",
    [ENDPOINTS] = "MINIO_ENDPOINTS",
    [OPTS] = "MINIO_OPTS",
    [ADDRESS] = "MINIO_ADDRESS",
    [STORAGE_CLASS] = "MINIO_STORAGE_CLASS_STANDARD",
    [SET_DRIVE_COUNT] = "MINIO_ERASURE_SET_DRIVE_COUNT",
    [ROOT_USER] = "MINIO_ROOT_USER",
    [ROOT_PASSWORD] = "MINIO_ROOT_PASSWORD",
    [ACCESS_KEY] = "MINIO_ACCESS_KEY",
    [SECRET_KEY] = "MINIO_SECRET_KEY",
    [CONFIG] = "MINIO_CONFIG",
    [CONFIG_ENV_FILE] = "MINIO_CONFIG_ENV_FILE",
};

struct setting {
    const char *value; /* NULL if it is absent or empty */
    size_t line;
};

struct cursor {
    const char *at;
    size_t line;
};

static void next_line(struct cursor *cursor)
{
    cursor->at += strcspn(cursor->at, "\n");
    cursor->at += *cursor->at == '\n';
    cursor->at += strspn(cursor->at, QUOTING_MARKS);
    cursor->line++;
}

/* If the line assigns to a name, gives that name and its length, and moves on to the value. */
static const char *take_name(struct cursor *cursor, size_t *length)
{
    const char *name = cursor->at + strspn(cursor->at, QUOTING_MARKS);
    if (strncmp(name, "export ", strlen("export ")) == 0)
        name += strlen("export ");
    name += strspn(name, " \t");
    *length = strspn(name, NAME_LETTERS);
    const char *sign = name + *length + strspn(name + *length, " \t");
    if (!*length || *sign != '=')
        return NULL;
    cursor->at = sign + 1 + strspn(sign + 1, " \t");
    return name;
}

/* As in systemd, only a quote at the start opens one. False if that is never closed. */
static bool take_value(struct cursor *cursor, struct text *value)
{
    char quote = 0;
    if (*cursor->at == '"' || *cursor->at == '\'')
        quote = *cursor->at++;
    bool blank_before = cursor->at[-1] == ' ';
    while (*cursor->at) {
        const char *at = cursor->at;
        bool continued = at[0] == '\\' && at[1 + strspn(at + 1, " \t")] == '\n';
        if (continued || (quote && *at == '\n')) {
            next_line(cursor);
            /* Its indentation cannot be told from a ticket's, and is taken to part two words. */
            if (!continued || cursor->at[-1] != '\n')
                text_add(value, " ");
            continue;
        }
        if (!quote && (*at == '\n' || (*at == '#' && blank_before)))
            break;
        if (*at == quote)
            quote = 0;
        else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
            text_add_bytes(value, ++cursor->at, 1);
        else
            text_add_bytes(value, at, 1);
        blank_before = *at == ' ' || *at == '\t';
        cursor->at++;
    }
    return !quote;
}

bool minio_is_env(const char *text)
{
    for (struct cursor cursor = {text, 1}; *cursor.at; next_line(&cursor)) {
        size_t length = 0;
        const char *name = take_name(&cursor, &length);
        if (name && strncmp(name, "MINIO_", strlen("MINIO_")) == 0)
            return true;
    }
    return false;
}

/* The last assignment wins. Other lines, such as comments and a pasted prompt, are passed over. */
static int read_settings(const char *text, struct setting *settings, struct error *err)
{
    for (struct cursor cursor = {text, 1}; *cursor.at; next_line(&cursor)) {
        size_t length = 0, line = cursor.line;
        const char *name = take_name(&cursor, &length);
        if (!name)
            continue;
        AUTO_TEXT struct text value = {0};
        text_add(&value, "");
        if (!take_value(&cursor, &value))
            return error_set(err, EINVAL, "line %zu: a quote is never closed", line);
        const char *trimmed = text_trim(value.data);
        for (size_t i = 0; i < NAME_COUNT; i++)
            if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0)
                settings[i] = (struct setting){*trimmed ? arena_text(trimmed) : NULL, line};
    }
    return 0;
}

/* The value of --NAME or -NAME among the server's flags, or NULL. */
static const char *flag_value(const char *flags, const char *name)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, flags ? flags : "", " \t='\"");
    for (size_t i = words.count; i-- > 1;) {
        const char *flag = words.items[i - 1];
        if (*flag == '-' && text_equal(flag + strspn(flag, "-"), name))
            return arena_text(words.items[i]);
    }
    return NULL;
}

static int take_volumes(const struct setting *settings, struct minio_config *config,
                        struct error *err)
{
    if (settings[CONFIG].value || flag_value(settings[OPTS].value, "config"))
        return error_set(err, EINVAL,
                         "it has MinIO take its pools from a YAML file; give that file, and "
                         "--parity if this one sets it");
    const struct setting *volumes = &settings[ARGS];
    while (!volumes->value && volumes < &settings[ENDPOINTS])
        volumes++;
    if (!volumes->value)
        return error_set(err, EINVAL, "it does not set MINIO_VOLUMES");
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, volumes->value, " \t");
    if (words.count > LIMIT_DRIVES)
        return error_set(err, E2BIG, "more volumes than the limit of %d", LIMIT_DRIVES);
    for (size_t i = 0; i < words.count; i++)
        if (minio_check_volume(words.items[i], volumes->line, err) < 0)
            return -EINVAL;
    return targets_group_volumes(&words, &config->pools, err);
}

static int take_layout(const struct setting *settings, struct minio_config *config,
                       struct error *err)
{
    const struct setting *class = &settings[STORAGE_CLASS], *set = &settings[SET_DRIVE_COUNT];
    config->has_parity = class->value != NULL;
    if (class->value &&
        (!text_starts(class->value, "EC:") ||
         !minio_read_count(class->value + strlen("EC:"), MOST_SET_DRIVES / 2, &config->parity)))
        return error_set(err, EINVAL, "line %zu: %s is not from EC:0 to EC:%d", class->line,
                         names[STORAGE_CLASS], MOST_SET_DRIVES / 2);
    if (set->value && !minio_read_count(set->value, MOST_SET_DRIVES, &config->set_size))
        return error_set(err, EINVAL, "line %zu: %s is not a number up to %d", set->line,
                         names[SET_DRIVE_COUNT], MOST_SET_DRIVES);
    return 0;
}

int minio_read_env(const char *text, struct minio_config *config, struct error *err)
{
    struct setting settings[NAME_COUNT] = {0};
    if (read_settings(text, settings, err) < 0 || take_volumes(settings, config, err) < 0)
        return -EINVAL;
    config->address = flag_value(settings[OPTS].value, "address");
    if (!config->address)
        config->address = settings[ADDRESS].value;
    bool old_names = !settings[ROOT_USER].value;
    config->root_user = settings[old_names ? ACCESS_KEY : ROOT_USER].value;
    config->root_password = settings[old_names ? SECRET_KEY : ROOT_PASSWORD].value;
    config->names_other_file = settings[CONFIG_ENV_FILE].value != NULL;
    return take_layout(settings, config, err);
}
