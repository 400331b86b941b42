/* Threads with small stacks, since a node may need thousands. */
#pragma once

#include <pthread.h>

#define THREAD_STACK_BYTES ((size_t)256 << 10)

/* Returns 0 or a positive errno, as pthread_create does. */
static inline int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    int rc = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return rc;
}
