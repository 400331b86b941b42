#include "report/render/groups.h"

void groups_add(struct groups *groups, const char *key, const void *member)
{
    struct group *group = map_get(&groups->by_key, key, NULL);
    if (!group) {
        group = APPEND(groups->all);
        group->key = arena_text(key);
        map_put(&groups->by_key, key, NULL, group);
    }
    PUSH(group->members, member);
}

void groups_free(struct groups *groups)
{
    map_free(&groups->by_key);
}
