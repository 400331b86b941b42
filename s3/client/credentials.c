#include "s3/client/credentials.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/expand.h"
#include "core/file.h"
#include "core/limits.h"
#include "s3/client/config.h"

static void set_trimmed(json_t *account, const char *key, const char *value)
{
    AUTO_FREE char *copy = xstrdup(value ? value : "");
    const char *text = text_trim(copy);
    if (*text && !doc_get(account, key))
        doc_set_str(account, key, text);
}

/* mc takes the keys as they stand, without percent-decoding, and so do we. */
json_t *s3_credentials_from_url(const char *url)
{
    AUTO_FREE char *copy = xstrdup(url);
    char *scheme = text_trim(copy), *access = strstr(scheme, "://"), *host = strrchr(scheme, '@');
    if (!access || !host || host < access)
        return NULL;
    *access = *host++ = '\0';
    access += 3;
    char *secret = strchr(access, ':');
    if (!secret)
        return NULL;
    *secret++ = '\0';
    char *token = strchr(secret, ':');
    if (token)
        *token++ = '\0';
    json_t *account = json_object();
    doc_set_format(account, "endpoint", "%s://%s", scheme, host);
    set_trimmed(account, "access_key", access);
    set_trimmed(account, "secret_key", secret);
    set_trimmed(account, "session_token", token);
    return account;
}

static json_t *alias_from_file(const char *name, struct error *err)
{
    const char *folder = getenv("MC_CONFIG_DIR"), *home = getenv("HOME");
    AUTO_FREE char *path = folder && *folder ? xasprintf("%s/config.json", folder)
                                             : xasprintf("%s/.mc/config.json", home ? home : "");
    AUTO_TEXT struct text file = {0};
    if (file_read_text(path, LIMIT_LIST_FILE_BYTES, &file, err) < 0) {
        error_prefix(err, "no mc alias '%.64s'", name);
        return NULL;
    }
    /* Jansson's own message quotes the text, which may be a key. */
    json_error_t fault;
    json_auto_t *settings = json_loads(text_string(&file), 0, &fault);
    const json_t *alias = doc_get(doc_get(settings, "aliases"), name);
    if (!alias)
        alias = doc_get(doc_get(settings, "hosts"), name);
    if (!settings) {
        error_format(err, 0, "%s is not valid JSON, at line %d", path, fault.line);
    } else if (!doc_str(alias, "url", NULL)) {
        error_format(err, 0, "%s has no alias '%.64s'; `mc alias list` shows them", path, name);
    } else if (strcasecmp(doc_str(alias, "api", ""), "S3v2") == 0) {
        error_format(err, 0, "alias '%.64s' uses S3v2 signatures; hwceil has only S3v4", name);
    } else {
        json_t *account = json_object();
        set_trimmed(account, "endpoint", doc_str(alias, "url", NULL));
        set_trimmed(account, "access_key", doc_str(alias, "accessKey", NULL));
        set_trimmed(account, "secret_key", doc_str(alias, "secretKey", NULL));
        set_trimmed(account, "session_token", doc_str(alias, "sessionToken", NULL));
        return account;
    }
    return NULL;
}

static json_t *from_alias(const char *name, struct error *err)
{
    AUTO_FREE char *variable = xasprintf("MC_HOST_%s", name);
    const char *url = getenv(variable);
    if (!url || !*url)
        return alias_from_file(name, err);
    json_t *account = s3_credentials_from_url(url);
    if (!account)
        error_format(err, 0, "%s is not of the form https://ACCESS:SECRET@HOST", variable);
    return account;
}

static json_t *from_variables(const char *const variables[4])
{
    static const char *const keys[] = {"endpoint", "access_key", "secret_key", "session_token"};
    json_t *account = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        set_trimmed(account, keys[i], variables[i] ? getenv(variables[i]) : NULL);
    return account;
}

static void fill_from(json_t *options, const json_t *account)
{
    static const char *const keys[] = {"endpoint", "access_key", "secret_key"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        set_trimmed(options, keys[i], doc_str(account, keys[i], NULL));
    /* A token that was issued with another access key would spoil ours. */
    const char *offered = doc_str(account, "access_key", NULL);
    if (!offered || text_equal(offered, doc_str(options, "access_key", NULL)))
        set_trimmed(options, "session_token", doc_str(account, "session_token", NULL));
}

static int expand_endpoints(json_t *options, struct error *err)
{
    const char *given = doc_str(options, "endpoint", "");
    AUTO_FREE char *list = text_starts(given, "file:") ? xasprintf("@%s", given + 5) /* warp's */
                                                       : xstrdup(given);
    json_object_del(options, "endpoint");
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
    bool tls = doc_bool(options, "tls");
    for (size_t i = 0; i < names.count; i++) {
        struct s3_endpoint endpoint;
        if (s3_endpoint_parse(names.items[i], tls, &endpoint, err) < 0)
            return -EINVAL;
        if (tls && !endpoint.tls)
            return error_set(err, EINVAL, "--tls contradicts %s; drop one or the other",
                             endpoint.url);
        if (strlist_has(&urls, endpoint.url))
            return error_set(err, EINVAL, "%s is among the endpoints twice; list it once",
                             endpoint.url);
        strlist_add(&urls, endpoint.url);
        text_printf(&joined, "%s%s", i ? "," : "", endpoint.url);
    }
    doc_set_str(options, "endpoint", text_string(&joined));
    return 0;
}

int s3_credentials_find(json_t *options, struct error *err)
{
    static const char *const families[][4] = {
        {"WARP_HOST", "WARP_ACCESS_KEY", "WARP_SECRET_KEY", "WARP_SESSION_TOKEN"},
        {"AWS_ENDPOINT_URL_S3", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"},
        {"AWS_ENDPOINT_URL", "AWS_ACCESS_KEY", "AWS_SECRET_KEY"},
    };
    if (doc_str(options, "alias", NULL)) {
        json_auto_t *account = from_alias(doc_str(options, "alias", ""), err);
        if (!account)
            return -EINVAL;
        fill_from(options, account);
    }
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        json_auto_t *account = from_variables(families[i]);
        fill_from(options, account);
    }
    if (expand_endpoints(options, err) < 0)
        return -EINVAL;
    if (!doc_get(options, "access_key") || !doc_get(options, "secret_key"))
        return error_set(err, EINVAL,
                         "no %s key; set WARP_ACCESS_KEY and WARP_SECRET_KEY, or AWS_ACCESS_KEY_ID "
                         "and AWS_SECRET_ACCESS_KEY, or name an mc alias",
                         doc_get(options, "access_key") ? "secret" : "access");
    return 0;
}
