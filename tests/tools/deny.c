/*
 * deny WHAT... -- COMMAND...
 *
 * Runs a command under a seccomp filter, as a container or an old filesystem would refuse things.
 * WHAT is io_uring, io_uring_enter (rings can be made but not used), aio or tmpfile.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/alloc.h"

/* Fails the call with `errnum` if its third argument has all the bits of `mask`. */
static int refuse(unsigned call, unsigned mask, unsigned errnum)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, mask, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | errnum),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT_OF(code), code};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int deny(const char *what)
{
    if (strcmp(what, "io_uring") == 0)
        return refuse(SYS_io_uring_setup, 0, EPERM);
    if (strcmp(what, "io_uring_enter") == 0)
        return refuse(SYS_io_uring_enter, 0, EPERM);
    if (strcmp(what, "aio") == 0)
        return refuse(SYS_io_setup, 0, ENOSYS);
    if (strcmp(what, "tmpfile") == 0)
        return refuse(SYS_openat, O_TMPFILE, EOPNOTSUPP);
    errno = EINVAL;
    return -1;
}

int main(int argc, char **argv)
{
    int at = 1;
    for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
        if (deny(argv[at])) {
            perror(argv[at]);
            return 125;
        }
    }
    if (at + 1 < argc)
        execvp(argv[at + 1], argv + at + 1);
    perror("deny WHAT... -- COMMAND...");
    return 125;
}
