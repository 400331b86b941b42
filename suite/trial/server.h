/*
 * A program that cannot outlive us, nor can any process that it starts. A keeper stands between the
 * two, and kills them all when we let go or die. Should the keeper be killed, the kernel kills the
 * program's process group.
 */
#pragma once

#include "core/error.h"
#include "core/list.h"
#include "core/text.h"

struct server;

struct server_command {
    struct strlist arguments, environment; /* the first argument is the program's path */
    const char *folder;
    const int *locks; /* descriptors that stay open until the last process has gone */
    size_t lock_count;
};

/* The whole path of an executable file, which is looked for as a shell would. */
int server_find(const char *name, const char **path, struct error *err);

/* It is in the arena. */
int server_start(const struct server_command *command, struct server **server, struct error *err);

/* "exited with status 1", once it and all that it started have gone; until then NULL. */
const char *server_ended(struct server *server);

/* Kills it. False if it has not gone after `seconds`, as when it is stuck on a drive. */
bool server_stop(struct server *server, double seconds);

/* The last lines that it printed, made printable. Those that hold one of `secrets` are left out. */
struct texts server_log(struct server *server, struct texts secrets);
