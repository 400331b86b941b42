#include "core/arena.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* Each is an allocation of its own, so that the sanitizers see its edges. */
struct block {
    struct block *previous;
    json_t *json;
    alignas(max_align_t) char bytes[];
};

static struct scratch lasting;
static _Thread_local struct scratch *diversion;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct block *add_block(size_t bytes)
{
    struct block *block = xcalloc(1, sizeof *block + bytes);
    struct scratch *owner = diversion ? diversion : &lasting;
    pthread_mutex_lock(&lock);
    block->previous = owner->newest;
    owner->newest = block;
    pthread_mutex_unlock(&lock);
    return block;
}

void *arena_alloc(size_t bytes)
{
    return add_block(bytes)->bytes;
}

const char *arena_text(const char *text)
{
    if (!text)
        return NULL;
    size_t bytes = strlen(text) + 1;
    return memcpy(arena_alloc(bytes), text, bytes);
}

const char *arena_vprintf(const char *format, va_list args)
{
    AUTO_FREE char *text = xvasprintf(format, args);
    return arena_text(text);
}

const char *arena_printf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(format, args);
    va_end(args);
    return text;
}

json_t *arena_json(json_t *value)
{
    add_block(0)->json = value;
    return value;
}

void arena_divert(struct scratch *scratch)
{
    diversion = scratch;
}

void scratch_free(struct scratch *scratch)
{
    while (scratch->newest) {
        struct block *block = scratch->newest;
        scratch->newest = block->previous;
        json_decref(block->json);
        free(block);
    }
}

void arena_reset(void)
{
    scratch_free(&lasting);
}
