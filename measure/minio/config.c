#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/encoding.h"
#include "core/expand.h"
#include "core/file.h"
#include "core/limits.h"
#include "measure/minio/forms.h"

#define USUAL_PORT ":9000"
#define MOST_VOLUME_BYTES 4095

static bool has_list_in_braces(const char *value)
{
    for (const char *open = value; (open = strchr(open, '{')); open++)
        if (open[1 + strcspn(open + 1, "{},")] == ',')
            return true;
    return false;
}

int minio_check_volume(const char *value, size_t line, struct error *err)
{
    bool url = text_starts(value, "http://") || text_starts(value, "https://");
    bool one_word = true;
    for (const char *at = value; *at && one_word; at++)
        one_word = !iscntrl((unsigned char)*at) && !strchr("=\"'", *at) && !(url && *at == ' ');
    const char *fault = NULL;
    if (strlen(value) > MOST_VOLUME_BYTES)
        fault = "is longer than 4095 bytes";
    else if (strpbrk(value, "$`"))
        fault = "has a variable or a command in it, and nothing is expanded or run; write it out";
    else if (strstr(value, "://") && strpbrk(value, "@?"))
        fault = "has a login or a query in it; leave that out";
    else if ((!url && *value != '/') || !one_word || !text_is_utf8(value))
        fault = "is neither an endpoint like http://node1:9000/mnt/drive1 nor a full path; check "
                "it, and the quotes around it";
    else if (has_list_in_braces(value))
        fault = "has a list like {a,b}; write a range like {1...4}, or each endpoint by itself";
    return fault ? error_set(err, EINVAL, "line %zu: a volume %s", line, fault) : 0;
}

bool minio_read_count(const char *text, uint64_t most, uint64_t *count)
{
    *count = strtoull(text, NULL, 10);
    return *text && !text[strspn(text, "0123456789")] && *count <= most;
}

int minio_config_parse(struct text *text, struct minio_config *config, struct error *err)
{
    *config = (struct minio_config){0};
    text_add(text, "");
    if (encoding_normalise(text, err) < 0)
        return -EILSEQ;
    encoding_drop_styling(text);
    if (minio_is_env(text->data))
        return minio_read_env(text->data, config, err);
    return minio_read_yaml(text->data, config, err);
}

int minio_config_load(const char *path, struct minio_config *config, struct error *err)
{
    AUTO_TEXT struct text text = {0};
    int rc = file_read(path, LIMIT_LIST_FILE_BYTES, &text, err);
    if (rc < 0)
        return rc;
    rc = minio_config_parse(&text, config, err);
    if (rc < 0)
        error_prefix(err, "%s", path);
    return rc;
}

/* The server's address as a client on its own host would give it. */
static int own_endpoint(const char *address, const char **endpoint, struct error *err)
{
    const char *port = strrchr(address, ':');
    uint64_t number = 0;
    if (!port || !minio_read_count(port + 1, UINT16_MAX, &number) || strpbrk(address, " \n@=$"))
        return error_set(err, EINVAL, "the server's address is not [HOST]:PORT; give --endpoint");
    bool any = port == address || text_starts(address, "0.0.0.0:") || text_starts(address, "[::]:");
    *endpoint = any ? arena_printf("127.0.0.1%s", port) : address;
    return 0;
}

/* A URL with no port has that of the server's own address. */
static char *server_of(const char *volume, const char *own)
{
    if (*volume == '/')
        return xstrdup(own);
    const char *host = strstr(volume, "://") + strlen("://"), *end = host + strcspn(host, "/");
    bool has_port = end[-1] != ']' && memchr(host, ':', (size_t)(end - host));
    return xasprintf("%.*s%s", (int)(end - volume), volume, has_port ? "" : strrchr(own, ':'));
}

int minio_config_endpoints(const struct minio_config *config, const char **list, struct error *err)
{
    const char *own = NULL;
    int rc = own_endpoint(config->address ? config->address : USUAL_PORT, &own, err);
    if (rc < 0)
        return rc;
    AUTO_STRLIST struct strlist servers = {0};
    AUTO_MAP struct map patterns = {0}, seen = {0};
    EACH(pool, config->pools) {
        EACH(value, pool->values) {
            AUTO_FREE char *pattern = server_of(value, own);
            if (map_add(&patterns, pattern, NULL) &&
                expand_pattern(pattern, LIMIT_DRIVES, &servers, err) < 0)
                return -EINVAL;
        }
    }
    AUTO_TEXT struct text joined = {0};
    for (size_t i = 0; i < servers.count; i++)
        if (map_add(&seen, servers.items[i], NULL))
            text_printf(&joined, "%s%s", i ? "," : "", servers.items[i]);
    *list = arena_text(text_string(&joined));
    return 0;
}
