#include "drive/target/deadline.h"

#include <pthread.h>
#include <stdlib.h>

#include "drive/load/futex.h"
#include "drive/load/thread.h"

#define LOOK_NS (100 * NS_PER_MS)
#define STOP_GRACE_NS NS_PER_SECOND

struct task {
    _Atomic unsigned references;
    _Atomic unsigned done;
    int (*work)(struct volume *);
    struct volume *volume;
    int result;
    pthread_t thread;
    bool started;
};

static void task_release(struct task *task)
{
    if (--task->references)
        return;
    volume_release(task->volume);
    free(task);
}

static void *task_main(void *argument)
{
    struct task *task = argument;
    task->result = task->work(task->volume);
    task->done = 1;
    futex_wake(&task->done);
    task_release(task);
    return NULL;
}

static struct task *task_start(int (*work)(struct volume *), struct volume *volume)
{
    struct task *task = xcalloc(1, sizeof *task);
    task->references = 2;
    task->work = work;
    task->volume = volume_hold(volume);
    task->started = thread_start(&task->thread, task_main, task) == 0;
    if (!task->started) { /* short of threads: better without a deadline than not at all */
        task->references = 1;
        task->result = work(volume);
        task->done = 1;
    }
    return task;
}

void deadline_run(int (*work)(struct volume *), struct volume *const *volumes, size_t count,
                  double seconds, struct agent *agent, int *results)
{
    AUTO_FREE struct task **tasks = xcalloc(count + 1, sizeof(struct task *));
    for (size_t i = 0; i < count; i++)
        tasks[i] = task_start(work, volumes[i]);
    uint64_t deadline_ns = clock_now_ns() + clock_ns(seconds);
    for (size_t i = 0; i < count; i++) {
        struct task *task = tasks[i];
        for (uint64_t now; !task->done && (now = clock_now_ns()) < deadline_ns;) {
            if (agent && agent_stopping(agent) && deadline_ns > now + STOP_GRACE_NS)
                deadline_ns = now + STOP_GRACE_NS;
            futex_wait(&task->done, 0, LOOK_NS);
        }
        bool done = task->done;
        results[i] = done ? task->result : DEADLINE_MISSED;
        if (task->started && done)
            pthread_join(task->thread, NULL);
        else if (task->started)
            pthread_detach(task->thread);
        task_release(task);
    }
}
