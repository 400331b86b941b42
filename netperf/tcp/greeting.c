#include "netperf/tcp/greeting.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "result/result.h"

#define MAGIC "hwceil "

static const char *const purposes[] = {"probe", "control", "send", "receive", NULL};
static const char *const answers[] = {"welcome", "token", "version", "host", "busy", NULL};

int net_frame_read(int fd, struct net_frame *frame)
{
    ssize_t got =
        recv(fd, frame->bytes + frame->filled, sizeof frame->bytes - frame->filled, MSG_DONTWAIT);
    if (got < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : -errno;
    if (got == 0)
        return -ECONNRESET;
    frame->filled += (size_t)got;
    size_t known = frame->filled < strlen(MAGIC) ? frame->filled : strlen(MAGIC);
    if (memcmp(frame->bytes, MAGIC, known) != 0)
        return -EPROTO;
    return frame->filled == sizeof frame->bytes;
}

/* A new connection's send buffer always has room for one frame. */
static int send_frame(int fd, const char bytes[NET_FRAME_BYTES])
{
    ssize_t sent = send(fd, bytes, NET_FRAME_BYTES, MSG_DONTWAIT | MSG_NOSIGNAL);
    return sent == NET_FRAME_BYTES ? 0 : error_code(sent < 0 ? errno : ENOBUFS);
}

int net_greeting_send(int fd, const struct net_greeting *greeting, const char *token)
{
    char bytes[NET_FRAME_BYTES] = {0};
    snprintf(bytes, sizeof bytes, MAGIC "%s %s %" PRIu32 " %" PRIu32 " %" PRIu32 " %s",
             hwceil_version(), purposes[greeting->purpose], greeting->round, greeting->from,
             greeting->to, token);
    return send_frame(fd, bytes);
}

int net_answer_send(int fd, enum net_answer answer)
{
    char bytes[NET_FRAME_BYTES] = {0};
    snprintf(bytes, sizeof bytes, MAGIC "%s %s", hwceil_version(), answers[answer]);
    return send_frame(fd, bytes);
}

static int place_in(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (text_equal(words[i], word))
            return i;
    return -EPROTO;
}

static bool take_number(char **rest, uint32_t *number)
{
    char *word = strsep(rest, " "), *end = NULL;
    unsigned long long value = word ? strtoull(word, &end, 10) : 0;
    *number = (uint32_t)value;
    return word && end != word && !*end && value <= UINT32_MAX;
}

/* Takes as long wherever the first difference is. */
static bool same_token(const char *given, const char *token)
{
    char a[NET_FRAME_BYTES] = {0}, b[NET_FRAME_BYTES] = {0};
    snprintf(a, sizeof a, "%s", given);
    snprintf(b, sizeof b, "%s", token);
    volatile int difference = 0;
    for (size_t i = 0; i < sizeof a; i++)
        difference |= a[i] ^ b[i];
    return difference == 0;
}

int net_greeting_judge(const struct net_frame *frame, const char *token, uint32_t self,
                       struct net_greeting *greeting)
{
    AUTO_FREE char *line = xstrndup(frame->bytes, sizeof frame->bytes);
    if (!text_starts(line, MAGIC))
        return -EPROTO;
    char *rest = line + strlen(MAGIC);
    if (!text_equal(strsep(&rest, " "), hwceil_version()))
        return NET_WRONG_VERSION;
    int purpose = place_in(purposes, strsep(&rest, " "));
    if (purpose < 0 || !take_number(&rest, &greeting->round) ||
        !take_number(&rest, &greeting->from) || !take_number(&rest, &greeting->to) || !rest)
        return -EPROTO;
    greeting->purpose = (enum net_purpose)purpose;
    if (!same_token(rest, token))
        return NET_WRONG_TOKEN;
    return greeting->to == self ? NET_WELCOME : NET_WRONG_HOST;
}

int net_answer_parse(const struct net_frame *frame, char version[NET_VERSION_BYTES])
{
    AUTO_FREE char *line = xstrndup(frame->bytes, sizeof frame->bytes);
    if (!text_starts(line, MAGIC))
        return -EPROTO;
    char *rest = line + strlen(MAGIC);
    snprintf(version, NET_VERSION_BYTES, "%s", strsep(&rest, " "));
    text_make_printable(version);
    return text_equal(version, hwceil_version()) ? place_in(answers, rest) : NET_WRONG_VERSION;
}
