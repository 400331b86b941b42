/* A child process with three private pipes: a launcher, or the local agent. */
#pragma once

#include <poll.h>

#include "cluster/wire.h"
#include "measure/probe.h"

#define CHILD_FDS 3

struct child {
    pid_t pid;  /* also its process group; 0 if it was not started */
    bool ended; /* it has exited, and `how` says how */
    bool succeeded;
    char how[64];
    int input_fd, output_fd, errors_fd; /* -1 once closed */
    struct text unsent;
    const char *borrowed; /* sent after `unsent`; every host shares one deploy payload */
    size_t borrowed_length;
    struct wire_reader reader;
    struct text errors; /* the end of its standard error */
    uint64_t active_ns; /* when it last wrote to us, or took some of `borrowed` */
};

#define CHILD_INIT ((struct child){.input_fd = -1, .output_fd = -1, .errors_fd = -1})

/* The child has a session of its own: Ctrl-C reaches only us, and ssh cannot stop to prompt. */
int child_start_program(struct child *child, char *const *argv, struct error *err);
int child_start_agent(struct child *child, const struct probe *const *probes, struct error *err);

/* Queues a message, and writes as much as the pipe takes. Takes the reference to `body`. */
void child_send(struct child *child, const char *type, json_t *body);

/* Fills in CHILD_FDS entries for poll(); and afterwards reads and writes what they allow. */
void child_watch(const struct child *child, struct pollfd *fds);
void child_serve(struct child *child, const struct pollfd *fds);

bool child_has_ended(struct child *child);

/* Once its output has closed: its last words and how it ended. The caller frees it. */
char *child_explain_end(struct child *child);

void child_close_input(struct child *child);
void child_signal(const struct child *child, int signal);

/* Kills it if need be, without waiting for one that is stuck in the kernel. */
void child_free(struct child *child);
