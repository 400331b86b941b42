/*
 * The first exchange on the data port. Both halves are text, padded with NULs to a fixed size, so
 * that neither end reads into what follows:
 *
 *     hwceil VERSION PURPOSE ROUND FROM TO TOKEN
 *     hwceil VERSION ANSWER
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NET_FRAME_BYTES 256
#define NET_TOKEN_BYTES 128
#define NET_VERSION_BYTES 32

/* As the end that dialled sees it. */
enum net_purpose { NET_PROBE, NET_CONTROL, NET_SEND, NET_RECEIVE };

enum net_answer { NET_WELCOME, NET_WRONG_TOKEN, NET_WRONG_VERSION, NET_WRONG_HOST, NET_BUSY };

struct net_greeting {
    enum net_purpose purpose;
    uint32_t round;
    uint32_t from, to; /* the hosts' places in the run */
};

struct net_frame {
    char bytes[NET_FRAME_BYTES];
    size_t filled;
};

/* Reads what has come, without waiting: 1 when the frame is whole, 0 if not yet, or -errno. */
int net_frame_read(int fd, struct net_frame *frame);

int net_greeting_send(int fd, const struct net_greeting *greeting, const char *token);

/* The answer that host `self` gives to a whole frame, or -EPROTO if it is no greeting. */
int net_greeting_judge(const struct net_frame *frame, const char *token, uint32_t self,
                       struct net_greeting *greeting);

int net_answer_send(int fd, enum net_answer answer);

/* The answer in a whole frame, with the peer's version, or -EPROTO. */
int net_answer_parse(const struct net_frame *frame, char version[NET_VERSION_BYTES]);
