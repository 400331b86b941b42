#include "measure/targets.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/expand.h"
#include "core/limits.h"
#include "core/map.h"

struct builder {
    struct targets *targets;
    struct map indexes; /* host name to index, so that 65,536 endpoints are not a search each */
    struct host_paths_list members; /* of the pool being built */
    struct map members_by_host;
    size_t drives;
};

static int check_host_name(const char *name, struct error *err)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:@%+";
    if (strlen(name) > LIMIT_HOST_NAME_BYTES)
        return error_set(err, EINVAL, "host name '%.40s...' is longer than %d bytes", name,
                         LIMIT_HOST_NAME_BYTES);
    /* A launcher would take a leading dash for an option, and may hand the name to a shell. */
    if (!*name || *name == '-' || name[strspn(name, allowed)])
        return error_set(
            err, EINVAL, "'%s' is not a host name%s", name,
            strchr(name, '/') && !strstr(name, "://") ? "; a file of names is given as @FILE" : "");
    const char *colon = strchr(name, ':');
    if (colon && colon == strrchr(name, ':'))
        return error_set(err, EINVAL,
                         "host '%s' has a port; give the name alone, and ssh's port in your ssh "
                         "config or with --rsh 'ssh -p PORT'",
                         name);
    return 0;
}

static struct target_host *append_host(struct targets *targets, const char *name, size_t pool)
{
    targets->hosts = xreallocarray(targets->hosts, targets->count + 1, sizeof *targets->hosts);
    targets->hosts[targets->count] = (struct target_host){.name = xstrdup(name), .pool = pool};
    return &targets->hosts[targets->count++];
}

static struct target_host *find_or_add_host(struct builder *builder, const char *name,
                                            struct error *err)
{
    struct targets *targets = builder->targets;
    if (check_host_name(name, err) < 0)
        return NULL;
    const size_t *known = map_get(&builder->indexes, name, NULL);
    size_t index = targets->count;
    if (known)
        return &targets->hosts[*known];
    if (index == LIMIT_HOSTS) {
        error_format(err, 0, "more hosts than the limit of %d", LIMIT_HOSTS);
        return NULL;
    }
    map_put(&builder->indexes, name, NULL, memcpy(ARENA_NEW(size_t), &index, sizeof index));
    return append_host(targets, name, targets->topology.pools.count);
}

static void drop_trailing_slashes(char *path)
{
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
}

/* /mnt/disk{1...4}/minio does, but in http://node{1...4}/mnt/disk the range is not the path's. */
static bool ends_in_subfolder(const char *pattern)
{
    const char *scheme = strstr(pattern, "://");
    AUTO_FREE char *path = xstrdup(scheme ? strchrnul(scheme + strlen("://"), '/') : pattern);
    drop_trailing_slashes(path);
    const char *last = strrchr(path, '/');
    return last && expand_has_range(path) && !expand_has_range(last);
}

static int add_path(struct builder *builder, struct target_host *host, const char *path,
                    bool subfolder, struct error *err)
{
    if (host->paths.count == LIMIT_DRIVES_PER_HOST)
        return error_set(err, E2BIG, "more drives on %s than the limit of %d a host", host->name,
                         LIMIT_DRIVES_PER_HOST);
    if (++builder->drives > LIMIT_DRIVES)
        return error_set(err, E2BIG, "more drives than the limit of %d in all", LIMIT_DRIVES);
    if (strlist_has(&host->paths, path))
        return error_set(err, EINVAL, "%s is given twice for %s", path, host->name);
    strlist_add(&host->paths, path);
    if (subfolder)
        map_add(&builder->targets->subfolders, host->name, path);
    return 0;
}

/* Splits http://HOST[:PORT]/PATH in place. `*host` is a copy. */
static int split_endpoint(char *url, char **host, char **path, struct error *err)
{
    char *start = text_starts(url, "http://")    ? url + 7
                  : text_starts(url, "https://") ? url + 8
                                                 : NULL;
    *path = start ? strchr(start, '/') : NULL;
    if (!*path || !(*path)[strspn(*path, "/")])
        return error_set(err, EINVAL, "'%s' is not an endpoint like http://node1:9000/mnt/drive1",
                         url);
    bool bracketed = *start == '[';
    *host = xstrndup(start + bracketed, strcspn(start + bracketed, bracketed ? "]/" : ":/"));
    drop_trailing_slashes(*path);
    return 0;
}

static bool same_texts(const struct texts *a, const struct texts *b)
{
    EACH(text, *a)
        if (text_index >= b->count || !text_equal(text, b->items[text_index]))
            return false;
    return a->count == b->count;
}

static void set_paths(struct pool *pool, struct host_paths_list members)
{
    bool alike = true;
    EACH(member, members)
        alike = alike && same_texts(&member->paths, &members.items[0]->paths);
    pool->paths = alike && members.count ? members.items[0]->paths : (struct texts){0};
    pool->paths_by_host = alike ? (struct host_paths_list){0} : members;
}

/* Makes a pool of the endpoints that were added since the last one. */
static struct pool *close_pool(struct builder *builder)
{
    struct pool *pool = APPEND(builder->targets->topology.pools);
    EACH(member, builder->members)
        PUSH(pool->hosts, member->host);
    set_paths(pool, builder->members);
    builder->members = (struct host_paths_list){0};
    map_free(&builder->members_by_host);
    return pool;
}

/* With one range of hosts, or one of drives on a single host, the number of hosts says as much. */
static void note_leftmost_range(struct pool *pool, const char *pattern)
{
    size_t count = expand_leftmost_count(pattern);
    bool all_drives = pool->hosts.count == 1 && count == pool->paths.count;
    if (count != pool->hosts.count && !all_drives)
        pool->leftmost_range = count;
}

static void add_to_pool(struct builder *builder, const char *host, const char *path)
{
    struct host_paths *member = map_get(&builder->members_by_host, host, NULL);
    if (!member) {
        member = APPEND(builder->members);
        member->host = arena_text(host);
        map_put(&builder->members_by_host, host, NULL, member);
    }
    PUSH(member->paths, arena_text(path));
}

static int add_endpoints(struct builder *builder, const char *pattern, struct error *err)
{
    AUTO_STRLIST struct strlist urls = {0};
    int rc = expand_pattern(pattern, LIMIT_DRIVES, &urls, err);
    bool subfolder = ends_in_subfolder(pattern);
    for (size_t i = 0; i < urls.count && rc == 0; i++) {
        AUTO_FREE char *name = NULL;
        char *path = NULL;
        rc = split_endpoint(urls.items[i], &name, &path, err);
        if (rc < 0)
            return rc;
        struct target_host *host = find_or_add_host(builder, name, err);
        if (!host)
            return -EINVAL;
        rc = add_path(builder, host, path, subfolder, err);
        add_to_pool(builder, name, path);
    }
    return rc;
}

int targets_group_volumes(const struct strlist *values, struct pool_values_list *pools,
                          struct error *err)
{
    bool listed = !expand_has_range(values->items[0]);
    for (size_t i = 0; i < values->count; i++) {
        if (expand_has_range(values->items[i]) == listed)
            return error_set(err, EINVAL,
                             "'%s' and '%s': MinIO needs a {1...N} range in every value or in none",
                             values->items[0], values->items[i]);
        if (!listed || !i)
            APPEND(*pools)->listed = listed;
        PUSH(pools->items[pools->count - 1]->values, arena_text(values->items[i]));
    }
    return 0;
}

static bool same_but_for_digits(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static int check_remote_path(const char *host_list, const char *path, struct error *err)
{
    if (*path == '/')
        return 0;
    if (same_but_for_digits(host_list, path))
        return error_set(err, EINVAL,
                         "stray argument '%s' after --hosts %s: the shell expanded {1..N}; write "
                         "three dots, as in --hosts 'node{1...3}', or use commas",
                         path, host_list);
    return error_set(
        err, EINVAL,
        "stray argument '%s': separate hosts with commas, and give their paths in full", path);
}

static int add_named_hosts(struct builder *builder, const char *host_list, struct error *err)
{
    AUTO_STRLIST struct strlist names = {0};
    int rc = expand_list(host_list, LIMIT_HOSTS, &names, err);
    if (rc < 0)
        return rc;
    if (!names.count)
        return error_set(err, EINVAL, "--hosts %s names no host", host_list);
    for (size_t i = 0; i < names.count; i++) {
        if (!find_or_add_host(builder, names.items[i], err)) {
            if (*host_list == '@')
                error_prefix(err, "%s", host_list + 1);
            return -EINVAL;
        }
        if (builder->targets->count != i + 1)
            return error_set(err, EINVAL, "--hosts names %s twice", names.items[i]);
    }
    return 0;
}

static void add_this_host(struct targets *targets)
{
    char name[LIMIT_HOST_NAME_BYTES + 1] = "";
    gethostname(name, sizeof name - 1);
    text_make_printable(name);
    append_host(targets, *name ? name : "localhost", 0);
}

/* Gives every host these paths. `host_list` is --hosts, or NULL. */
static int add_paths(struct builder *builder, const char *host_list, const char *pattern,
                     struct error *err)
{
    struct targets *targets = builder->targets;
    AUTO_STRLIST struct strlist paths = {0};
    int rc = expand_pattern(pattern, LIMIT_DRIVES_PER_HOST, &paths, err);
    bool subfolder = ends_in_subfolder(pattern);
    for (size_t i = 0; i < paths.count && rc == 0; i++) {
        drop_trailing_slashes(paths.items[i]);
        rc = host_list ? check_remote_path(host_list, paths.items[i], err) : 0;
        for (size_t host = 0; host < targets->count && rc == 0; host++) {
            rc = add_path(builder, &targets->hosts[host], paths.items[i], subfolder, err);
            add_to_pool(builder, targets->hosts[host].name, paths.items[i]);
        }
    }
    return rc;
}

/* Paths that are not in one of MinIO's forms are one pool. */
static int parse_paths(struct builder *builder, const char *host_list,
                       const struct strlist *patterns, struct error *err)
{
    int rc = 0;
    if (host_list)
        rc = add_named_hosts(builder, host_list, err);
    else
        add_this_host(builder->targets);
    for (size_t i = 0; i < patterns->count && rc == 0; i++)
        rc = add_paths(builder, host_list, patterns->items[i], err);
    if (rc < 0 || !patterns->count)
        return rc;
    struct pool *pool = close_pool(builder);
    if (host_list && !strpbrk(host_list, ", \t\n") && *host_list != '@')
        note_leftmost_range(pool, host_list);
    return 0;
}

static int add_pool(struct builder *builder, const struct pool_values *from, struct error *err)
{
    bool remote = builder->targets->remote;
    EACH(value, from->values) {
        if (remote != (strstr(value, "://") != NULL))
            return error_set(err, EINVAL, "'%s': endpoints cannot be mixed with plain paths",
                             value);
        int rc = remote ? add_endpoints(builder, value, err) : add_paths(builder, NULL, value, err);
        if (rc < 0)
            return rc;
    }
    struct pool *pool = close_pool(builder);
    pool->listed = from->listed;
    pool->interleaved = from->interleaved;
    pool->set_size = from->set_size;
    if (!from->listed)
        note_leftmost_range(pool, from->values.items[0]);
    return 0;
}

static void builder_free(struct builder *builder)
{
    map_free(&builder->members_by_host);
    map_free(&builder->indexes);
}

int targets_of_pools(const struct pool_values_list *pools, struct targets *targets,
                     struct error *err)
{
    *targets = (struct targets){.remote = strstr(pools->items[0]->values.items[0], "://") != NULL};
    if (pools->count > LIMIT_HOSTS)
        return error_set(err, E2BIG, "more pools than the limit of %d", LIMIT_HOSTS);
    if (!targets->remote)
        add_this_host(targets);
    struct builder builder = {.targets = targets};
    int rc = 0;
    for (size_t i = 0; i < pools->count && rc == 0; i++)
        rc = add_pool(&builder, pools->items[i], err);
    builder_free(&builder);
    return rc;
}

/* Adds a word, or the values in it if it is a pasted MINIO_VOLUMES setting. */
static void add_values(const char *word, struct strlist *values)
{
    static const char setting[] = "MINIO_VOLUMES=";
    AUTO_STRLIST struct strlist pieces = {0};
    bool pasted = text_starts(word, setting);
    if (pasted || strstr(word, "://"))
        strlist_split(&pieces, pasted ? word + strlen(setting) : word, " \t\r\n\"'");
    else
        strlist_split(&pieces, word, " \n");
    /* "/mnt/a{1...4} /mnt/b{1...4}" is two values, but "/mnt/my drive" is one path. */
    bool several = pasted || strstr(word, "://") || pieces.count > 1;
    for (size_t i = 0; i < pieces.count && !pasted && !strstr(word, "://"); i++)
        several = several && *pieces.items[i] == '/';
    if (!several || !pieces.count)
        strlist_add(values, word);
    for (size_t i = 0; i < pieces.count && several; i++)
        strlist_add(values, pieces.items[i]);
}

int targets_parse(const char *host_list, const struct strlist *words, struct targets *targets,
                  struct error *err)
{
    *targets = (struct targets){0};
    AUTO_STRLIST struct strlist values = {0};
    for (size_t i = 0; i < words->count; i++) {
        if (!*words->items[i] || !text_is_utf8(words->items[i]))
            return error_set(err, EINVAL, "path '%s' is %s", words->items[i],
                             *words->items[i] ? "not valid UTF-8" : "empty");
        add_values(words->items[i], &values);
    }
    size_t urls = 0, ranged = 0;
    for (size_t i = 0; i < values.count; i++) {
        urls += strstr(values.items[i], "://") != NULL;
        ranged += expand_has_range(values.items[i]);
    }
    if (urls && (urls < values.count || host_list))
        return error_set(err, EINVAL,
                         "an endpoint like http://node1/mnt/drive1 names its host, so it cannot be "
                         "mixed with %s",
                         host_list ? "--hosts" : "plain paths");

    if (urls || (!host_list && ranged && ranged == values.count)) {
        struct pool_values_list pools = {0};
        int rc = targets_group_volumes(&values, &pools, err);
        return rc < 0 ? rc : targets_of_pools(&pools, targets, err);
    }
    struct builder builder = {.targets = targets};
    targets->remote = host_list != NULL;
    int rc = parse_paths(&builder, host_list, &values, err);
    builder_free(&builder);
    return rc;
}

static int add_saved_host(struct builder *builder, const char *name, const struct texts *paths,
                          size_t pool, struct error *err)
{
    struct target_host *host = find_or_add_host(builder, name, err);
    if (!host)
        return -EINVAL;
    if (!host->paths.count)
        host->pool = pool;
    EACH(path, *paths) {
        if (!*path || (builder->targets->remote && *path != '/'))
            return error_set(err, EINVAL, "'%s' on %s is not a full path", path, name);
        int rc = add_path(builder, host, path, false, err);
        if (rc < 0)
            return rc;
    }
    return 0;
}

int targets_of_saved(const struct topology *topology, const struct texts *more_hosts, bool remote,
                     struct targets *targets, struct error *err)
{
    *targets = (struct targets){.remote = remote, .topology = *topology};
    struct builder builder = {.targets = targets};
    int rc = 0;
    EACH(pool, topology->pools)
        EACH(host, pool->hosts)
            if (rc == 0)
                rc = add_saved_host(&builder, host, pool_paths(pool, host_index), pool_index, err);
    EACH(host, *more_hosts)
        if (rc == 0)
            rc = add_saved_host(&builder, host, &(struct texts){0}, 0, err);
    map_free(&builder.indexes);
    return rc;
}

void targets_follow_moves(struct targets *targets, const struct map *moved)
{
    EACH(pool, targets->topology.pools) {
        struct host_paths_list members = {0};
        EACH(host, pool->hosts) {
            struct host_paths *member = APPEND(members);
            member->host = host;
            const struct texts *paths = pool_paths(pool, host_index);
            EACH(path, *paths) {
                const char *to = map_get(moved, host, path);
                PUSH(member->paths, to ? to : path);
            }
        }
        set_paths(pool, members);
    }
}

void targets_copy_hosts(const struct targets *from, struct targets *to)
{
    *to = (struct targets){.remote = from->remote, .topology = from->topology};
    for (size_t i = 0; i < from->count; i++)
        append_host(to, from->hosts[i].name, from->hosts[i].pool);
}

void targets_copy_paths(const struct targets *from, struct targets *to, size_t host)
{
    for (size_t i = 0; i < from->hosts[host].paths.count; i++)
        strlist_add(&to->hosts[host].paths, from->hosts[host].paths.items[i]);
}

size_t targets_find(const struct targets *targets, const char *name)
{
    size_t index = 0;
    while (index < targets->count && !text_equal(targets->hosts[index].name, name))
        index++;
    return index;
}

size_t targets_path_count(const struct targets *targets)
{
    size_t count = 0;
    for (size_t i = 0; i < targets->count; i++)
        count += targets->hosts[i].paths.count;
    return count;
}

void targets_free(struct targets *targets)
{
    for (size_t i = 0; i < targets->count; i++) {
        free(targets->hosts[i].name);
        strlist_free(&targets->hosts[i].paths);
    }
    free(targets->hosts);
    map_free(&targets->subfolders);
    *targets = (struct targets){0};
}

size_t targets_most_paths(const struct targets *targets)
{
    size_t most = 0;
    for (size_t i = 0; i < targets->count; i++)
        if (targets->hosts[i].paths.count > most)
            most = targets->hosts[i].paths.count;
    return most;
}
