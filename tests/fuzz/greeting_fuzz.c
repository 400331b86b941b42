/* The first frame on the data port, which anyone who can reach the port may send. */
#include "netperf/tcp/greeting.h"
#include "result/result.h"
#include "tests/fuzz/fuzz.h"

#define TOKEN "the-token"

static void try_frame(const struct net_frame *frame)
{
    struct net_greeting greeting = {0};
    if (net_greeting_judge(frame, TOKEN, 1, &greeting) == NET_WELCOME)
        REQUIRE(greeting.to == 1 && memmem(frame->bytes, NET_FRAME_BYTES, TOKEN, strlen(TOKEN)));
    char version[NET_VERSION_BYTES] = "";
    if (net_answer_parse(frame, version) >= 0)
        REQUIRE(!strpbrk(version, "\n\033"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* As it is, and behind this build's version, so that the seeds outlive a release. */
    AUTO_FREE char *opening = xasprintf("hwceil %s ", hwceil_version());
    const size_t starts[] = {0, strlen(opening)};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        struct net_frame frame = {.filled = NET_FRAME_BYTES};
        size_t room = NET_FRAME_BYTES - starts[i];
        memcpy(frame.bytes, opening, starts[i]);
        memcpy(frame.bytes + starts[i], data, size < room ? size : room);
        try_frame(&frame);
    }
    return 0;
}
