#include "s3/client/profile.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/file.h"
#include "core/limits.h"

/* A file that is not there is empty. */
static int read_lines(const char *variable, const char *name, struct strlist *lines,
                      struct error *err)
{
    const char *path = getenv(variable), *home = getenv("HOME");
    if (!path || !*path)
        path = arena_printf("~/.aws/%s", name);
    if (text_starts(path, "~/"))
        path = arena_printf("%s%s", home ? home : "", path + 1);
    AUTO_TEXT struct text file = {0};
    if (access(path, F_OK) == 0 && file_read_text(path, LIMIT_LIST_FILE_BYTES, &file, err) < 0)
        return error_set(err, EINVAL, "cannot read AWS profiles: %s", err->text);
    strlist_split(lines, text_string(&file), "\r\n");
    return 0;
}

/* "[ profile  'x' ]" becomes "profile x". */
static const char *section_title(char *line)
{
    AUTO_STRLIST struct strlist words = {0};
    AUTO_TEXT struct text title = {0};
    line[strcspn(line, "]")] = '\0';
    strlist_split(&words, line, "[ \t\"'");
    for (size_t i = 0; i < words.count; i++)
        text_printf(&title, "%s%s", i ? " " : "", words.items[i]);
    return arena_text(text_string(&title));
}

/* A comment begins a line, or follows white space. */
static void cut_comment(char *line)
{
    for (char *at = line; *at; at++)
        if (strchr("#;", *at) && (at == line || strchr(" \t", at[-1]))) {
            *at = '\0';
            return;
        }
}

/*
 * Adds the settings of the section `title` to `settings`, and says whether there is one. Those
 * indented under a setting without a value are named after it too, as in "s3.endpoint_url".
 */
static bool take_section(const struct strlist *lines, const char *title, json_t *settings)
{
    bool inside = false, seen = false;
    const char *group = NULL;
    size_t group_indent = 0;
    for (size_t i = 0; i < lines->count; i++) {
        AUTO_FREE char *copy = xstrdup(lines->items[i]);
        size_t indent = strspn(copy, " \t");
        cut_comment(copy);
        char *value = text_trim(copy);
        if (*value == '[') {
            inside = text_equal(section_title(value), title);
            seen |= inside;
            group = NULL;
        } else if (inside && strchr(value, '=')) {
            const char *key = text_trim(strsep(&value, "="));
            value = text_trim(value);
            if (group && indent > group_indent) {
                key = arena_printf("%s.%s", group, key);
            } else {
                group = *value ? NULL : arena_text(key);
                group_indent = indent;
            }
            if (*value)
                json_object_set_new(settings, key, json_string(value));
        }
    }
    return seen;
}

/* Names are in any case. */
static const char *setting(json_t *settings, const char *name)
{
    const char *key = NULL, *found = NULL;
    json_t *value = NULL;
    json_object_foreach(settings, key, value)
        if (strcasecmp(key, name) == 0)
            found = arena_text(json_string_value(value));
    return found;
}

static int take_keys(json_t *settings, const char *name, struct s3_credentials *found,
                     struct error *err)
{
    static const char *const fetchers[] = {"role_arn", "credential_process", "sso_session",
                                           "sso_start_url"};
    found->access_key = setting(settings, "aws_access_key_id");
    found->secret_key = setting(settings, "aws_secret_access_key");
    found->session_token = setting(settings, "aws_session_token");
    /* Keys beside a role are only for assuming it. */
    if (found->access_key && !setting(settings, "role_arn"))
        return 0;
    for (size_t i = 0; i < COUNT_OF(fetchers); i++)
        if (setting(settings, fetchers[i]))
            return error_set(err, EINVAL,
                             "AWS profile '%.64s' gets its keys by %s, and hwceil never fetches "
                             "keys; set those from `aws configure export-credentials --format env`",
                             name, fetchers[i]);
    return 0;
}

int s3_profile_read(const char *name, bool wants_keys, struct s3_credentials *found,
                    struct error *err)
{
    AUTO_STRLIST struct strlist config = {0}, credentials = {0};
    if (read_lines("AWS_CONFIG_FILE", "config", &config, err) < 0 ||
        read_lines("AWS_SHARED_CREDENTIALS_FILE", "credentials", &credentials, err) < 0)
        return -EINVAL;
    const char *profile = name ? name : "default";
    json_auto_t *settings = json_object(), *services = json_object();
    bool exists = text_equal(profile, "default") && take_section(&config, profile, settings);
    exists |= take_section(&config, arena_printf("profile %s", profile), settings);
    exists |= take_section(&credentials, profile, settings);
    if (name && !exists)
        return error_set(err, EINVAL,
                         "no AWS profile '%.64s'; `aws configure list-profiles` shows them", name);

    const char *services_name = setting(settings, "services");
    if (services_name)
        take_section(&config, arena_printf("services %s", services_name), services);
    found->endpoint = setting(services, "s3.endpoint_url");
    if (!found->endpoint)
        found->endpoint = setting(settings, "endpoint_url");
    return wants_keys ? take_keys(settings, profile, found, err) : 0;
}
