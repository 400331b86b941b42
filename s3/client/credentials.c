#include "s3/client/credentials.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/expand.h"
#include "core/file.h"
#include "core/limits.h"
#include "s3/client/config.h"
#include "s3/client/profile.h"

/* Pasted keys come with spaces and line ends. NULL if nothing else is there. */
static const char *trimmed(const char *value)
{
    AUTO_FREE char *copy = xstrdup(value ? value : "");
    const char *text = text_trim(copy);
    return *text ? arena_text(text) : NULL;
}

/* mc takes the keys as they stand, without percent-decoding, and so do we. */
bool s3_credentials_from_url(const char *url, struct s3_credentials *found)
{
    AUTO_FREE char *copy = xstrdup(url);
    char *scheme = text_trim(copy), *keys = strstr(scheme, "://"), *host = strrchr(scheme, '@');
    if (!keys || !host || host < keys)
        return false;
    *keys = *host++ = '\0';
    keys += strlen("://");
    found->endpoint = arena_printf("%s://%s", scheme, host);
    found->access_key = trimmed(strsep(&keys, ":"));
    if (!keys)
        return false;
    found->secret_key = trimmed(strsep(&keys, ":"));
    found->session_token = trimmed(keys);
    return true;
}

static const char *setting(const json_t *alias, const char *key)
{
    return trimmed(json_string_value(json_object_get(alias, key)));
}

static int from_mc_config(const char *name, struct s3_credentials *found, struct error *err)
{
    const char *folder = getenv("MC_CONFIG_DIR"), *home = getenv("HOME");
    const char *path = folder && *folder ? arena_printf("%s/config.json", folder)
                                         : arena_printf("%s/.mc/config.json", home ? home : "");
    AUTO_TEXT struct text file = {0};
    if (file_read_text(path, LIMIT_LIST_FILE_BYTES, &file, err) < 0)
        return error_set(err, EINVAL, "no mc alias '%.64s': %s", name, err->text);
    json_error_t fault;
    json_auto_t *settings = json_loads(text_string(&file), 0, &fault);
    if (!settings) /* Jansson's own message quotes the text, which may be a key. */
        return error_set(err, EINVAL, "%s is not valid JSON, at line %d", path, fault.line);
    const json_t *alias = json_object_get(json_object_get(settings, "aliases"), name);
    if (!alias) /* as mc called them until 2020 */
        alias = json_object_get(json_object_get(settings, "hosts"), name);
    if (!json_is_string(json_object_get(alias, "url")))
        return error_set(err, EINVAL, "%s has no alias '%.64s'; `mc alias list` shows them", path,
                         name);
    const char *api = setting(alias, "api");
    if (api && strcasecmp(api, "S3v2") == 0)
        return error_set(err, EINVAL, "alias '%.64s' uses S3v2 signatures; hwceil has only S3v4",
                         name);
    *found = (struct s3_credentials){setting(alias, "url"), setting(alias, "accessKey"),
                                     setting(alias, "secretKey"), setting(alias, "sessionToken")};
    return 0;
}

static int from_alias(const char *name, struct s3_credentials *found, struct error *err)
{
    const char *variable = arena_printf("MC_HOST_%s", name), *url = getenv(variable);
    if (!url || !*url)
        return from_mc_config(name, found, err);
    if (!s3_credentials_from_url(url, found))
        return error_set(err, EINVAL, "%s is not of the form https://ACCESS:SECRET@HOST", variable);
    return 0;
}

bool s3_alias_exists(const char *name)
{
    struct s3_credentials found;
    struct error err;
    return from_alias(name, &found, &err) == 0;
}

static const char *variable(const char *name)
{
    return name ? trimmed(getenv(name)) : NULL;
}

static void fill_gaps(struct s3_options *options, struct s3_credentials offered)
{
    if (!options->endpoint)
        options->endpoint = offered.endpoint;
    if (!options->access_key)
        options->access_key = offered.access_key;
    if (!options->secret_key)
        options->secret_key = offered.secret_key;
    /* A token that was issued with another access key would spoil ours. */
    if (!options->session_token &&
        (!offered.access_key || text_equal(offered.access_key, options->access_key)))
        options->session_token = offered.session_token;
}

/* The default profile is often for another store, so it is never mixed with other keys. */
static int fill_from_profile(struct s3_options *options, struct error *err)
{
    const char *name = variable("AWS_PROFILE");
    if (!name)
        name = variable("AWS_DEFAULT_PROFILE");
    bool has_keys = options->access_key || options->secret_key;
    if (has_keys && (options->endpoint || !name))
        return 0;
    struct s3_credentials profile = {0};
    if (s3_profile_read(name, !has_keys, &profile, err) < 0)
        return -EINVAL;
    fill_gaps(options, profile);
    return 0;
}

const char *s3_warp_list(const char *given)
{
    return text_starts(given, "file:") ? arena_printf("@%s", given + strlen("file:")) : given;
}

static int expand_endpoints(struct s3_options *options, struct error *err)
{
    const char *list = s3_warp_list(options->endpoint ? options->endpoint : "");
    options->endpoint = NULL; /* until it is known to hold no key */
    if (*list != '@' && strchr(list, '@'))
        return error_set(err, EINVAL, "keys do not belong in an endpoint's URL; use --access-key");
    AUTO_STRLIST struct strlist names = {0}, urls = {0};
    if (expand_list(list, S3_MOST_ENDPOINTS, &names, err) < 0)
        return -EINVAL;
    if (!names.count)
        return error_set(err, EINVAL,
                         "no endpoint, and there is no default; give --endpoint HOST:PORT or an mc "
                         "alias, or set WARP_HOST or AWS_ENDPOINT_URL");
    AUTO_TEXT struct text joined = {0};
    for (size_t i = 0; i < names.count; i++) {
        struct s3_endpoint endpoint;
        if (s3_endpoint_parse(names.items[i], options->tls, &endpoint, err) < 0)
            return -EINVAL;
        if (options->tls && !endpoint.tls)
            return error_set(err, EINVAL, "--tls contradicts %s; drop one or the other",
                             endpoint.url);
        if (strlist_has(&urls, endpoint.url))
            return error_set(err, EINVAL, "%s is among the endpoints twice; list it once",
                             endpoint.url);
        strlist_add(&urls, endpoint.url);
        text_printf(&joined, "%s%s", i ? "," : "", endpoint.url);
    }
    options->endpoint = arena_text(joined.data);
    return 0;
}

static const struct s3_credentials families[] = {
    {"WARP_HOST", "WARP_ACCESS_KEY", "WARP_SECRET_KEY", "WARP_SESSION_TOKEN"},
    {"AWS_ENDPOINT_URL_S3", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"},
    {"AWS_ENDPOINT_URL", "AWS_ACCESS_KEY", "AWS_SECRET_KEY", NULL},
};

bool s3_environment_has_keys(void)
{
    for (const struct s3_credentials *of = families; of < families + COUNT_OF(families); of++)
        if (variable(of->access_key) || variable(of->secret_key))
            return true;
    return false;
}

int s3_credentials_find(struct s3_options *options, struct error *err)
{
    struct s3_credentials alias = {0};
    if (options->alias && from_alias(options->alias, &alias, err) < 0)
        return -EINVAL;
    fill_gaps(options, alias);
    for (const struct s3_credentials *of = families; of < families + COUNT_OF(families); of++)
        fill_gaps(options,
                  (struct s3_credentials){variable(of->endpoint), variable(of->access_key),
                                          variable(of->secret_key), variable(of->session_token)});
    if (fill_from_profile(options, err) < 0 || expand_endpoints(options, err) < 0)
        return -EINVAL;
    if (!options->access_key || !options->secret_key)
        return error_set(err, EINVAL,
                         "no %s key; set WARP_ACCESS_KEY and WARP_SECRET_KEY, or AWS_ACCESS_KEY_ID "
                         "and AWS_SECRET_ACCESS_KEY, or name an mc alias or an AWS_PROFILE",
                         options->access_key ? "secret" : "access");
    return 0;
}
