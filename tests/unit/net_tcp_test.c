/* Addresses, the data port and the measured loops, over real sockets on loopback. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "measure/meter.h"
#include "netperf/tcp/listener.h"
#include "netperf/tcp/path.h"
#include "netperf/tcp/pump.h"
#include "netperf/tcp/socket.h"
#include "tests/unit/unit.h"

#define PATIENCE_NS (20 * NS_PER_SECOND)

static bool never(struct agent *agent)
{
    (void)agent;
    return false;
}

static struct agent agent = {.host = "here", .stopping = never};
static const struct net_dialer dialer = {.agent = &agent, .token = "a token"};

static void endpoints_are_read_as_people_type_them(void)
{
    static const struct {
        const char *text, *host;
        unsigned port;
    } good[] = {{"7771", "", 7771},
                {":80", "", 80},
                {"n1:65535", "n1", 65535},
                {"n1", "n1", 0},
                {"[fd00::1]:9", "fd00::1", 9},
                {"fd00::1", "fd00::1", 0},
                {"10.0.0.1", "10.0.0.1", 0}};
    static const char *const bad[] = {"", "0", "-1", "65536", "n1:", "n1:x", "[::1", "[::1]9"};
    struct net_endpoint endpoint = {0};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        CU_ASSERT_EQUAL(net_endpoint_parse(good[i].text, &endpoint, &err), 0);
        ASSERT_TEXT(endpoint.host, good[i].host);
        CU_ASSERT_EQUAL(endpoint.port, good[i].port);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CU_ASSERT_EQUAL(net_endpoint_parse(bad[i], &endpoint, &err), -EINVAL);
}

static bool within(const char *subnet_text, const char *address_text)
{
    struct net_subnet subnet;
    union net_address address;
    return net_subnet_parse(subnet_text, &subnet) && net_address_parse(address_text, 0, &address) &&
           net_subnet_has(&subnet, &address);
}

static void subnets_hold_their_addresses(void)
{
    CU_ASSERT(within("10.1.2.3/23", "10.1.3.255") && !within("10.1.2.3/23", "10.1.4.0"));
    CU_ASSERT(within("fd00::/9", "fd7f::1") && !within("fd00::/9", "fd80::1"));
    CU_ASSERT(within("0.0.0.0/0", "1.2.3.4") && !within("0.0.0.0/0", "::1"));
    CU_ASSERT(within("10.0.0.1", "10.0.0.1") && !within("10.1/16", "10.0.0.1"));
}

static void a_link_local_address_needs_its_interface(void)
{
    union net_address address;
    struct error err;
    CU_ASSERT(net_address_resolve("fe80::1", 1, &address, 1, &err) < 0);
    ASSERT_CONTAINS(err.text, "as in fe80::1%eth0");
    CU_ASSERT(net_address_resolve("fe80::1%lo", 1, &address, 1, &err) == 1);
}

static struct net_listener *open_listener(void)
{
    struct net_listener_config config = {.token = dialer.token, .self = 7, .expected = 4};
    struct net_listener *listener = NULL;
    struct error err;
    net_address_parse("127.0.0.1", 0, &config.address);
    CU_ASSERT_EQUAL_FATAL(net_listener_open(&config, &listener, &err), 0);
    return listener;
}

static int call(union net_address address, const char *token, enum net_purpose purpose, uint32_t to)
{
    struct net_dial dial = {.address = address, .greeting = {.purpose = purpose, .to = to}};
    net_dial_all(&(struct net_dialer){.agent = &agent, .token = token}, &dial, 1);
    alloc_close_indirect(&dial.fd);
    return dial.fd < 0 ? dial.fd : 0;
}

static void the_port_admits_only_this_run_and_one_client(void)
{
    struct net_listener *listener = open_listener();
    union net_address address = net_listener_address(listener);
    CU_ASSERT_EQUAL(call(address, "a toke", NET_SEND, 7), -EKEYREJECTED);
    CU_ASSERT_EQUAL(call(address, "a token ", NET_SEND, 7), -EKEYREJECTED);
    CU_ASSERT_EQUAL(call(address, dialer.token, NET_SEND, 8), -EREMCHG);
    CU_ASSERT_EQUAL(net_listener_claim(listener, &(struct net_greeting){.purpose = NET_SEND}, 0),
                    -ETIMEDOUT);
    CU_ASSERT_EQUAL(call(address, dialer.token, NET_CONTROL, 7), 0);
    CU_ASSERT_EQUAL(call(address, dialer.token, NET_CONTROL, 7), -EBUSY);
    net_listener_idle(listener);
    CU_ASSERT_EQUAL(call(address, dialer.token, NET_CONTROL, 7), 0);

    struct net_dial dial = {.address = address, .greeting.to = 7};
    const struct net_path *path = &net_path_probe(&dialer, &dial, 1).items[0]->path;
    CU_ASSERT(path->path_mtu >= 1500 && !path->lost_mtu);
    net_listener_close(listener);
    CU_ASSERT_EQUAL(call(address, dialer.token, NET_PROBE, 7), -ECONNREFUSED);
}

struct stranger {
    int fd;
    char answer[NET_FRAME_BYTES];
};

static void *answer_once(void *context)
{
    struct stranger *stranger = context;
    char greeting[NET_FRAME_BYTES];
    poll(&(struct pollfd){.fd = stranger->fd, .events = POLLIN}, 1, 20000);
    AUTO_CLOSE int fd = accept(stranger->fd, NULL, NULL);
    if (fd >= 0 && recv(fd, greeting, sizeof greeting, MSG_WAITALL) > 0)
        send(fd, stranger->answer, sizeof stranger->answer, MSG_NOSIGNAL);
    return NULL;
}

static struct net_dial call_stranger(const char *answer)
{
    struct net_dial dial = {0};
    struct error err;
    net_address_parse("127.0.0.1", 0, &dial.address);
    struct stranger stranger = {.fd = net_listener_bind(&dial.address, &err)};
    snprintf(stranger.answer, sizeof stranger.answer, "%s", answer);
    listen(stranger.fd, 1);
    dial.address = net_address_local(stranger.fd);
    pthread_t thread;
    pthread_create(&thread, NULL, answer_once, &stranger);
    net_dial_all(&dialer, &dial, 1);
    pthread_join(thread, NULL);
    close(stranger.fd);
    return dial;
}

static void another_version_or_program_is_named(void)
{
    struct net_dial dial = call_stranger("hwceil 0.0.9 welcome");
    ASSERT_CONTAINS(dial.error, "0.0.9");
    ASSERT_CONTAINS(dial.error, hwceil_version());
    CU_ASSERT_EQUAL(call_stranger("SSH-2.0-OpenSSH").fd, -EPROTO);

    struct net_greeting greeting;
    struct net_frame frame = {.bytes = "hwceil 0.0.9 send 1 2 7 a token"};
    CU_ASSERT_EQUAL(net_greeting_judge(&frame, dialer.token, 7, &greeting), NET_WRONG_VERSION);
    snprintf(frame.bytes, sizeof frame.bytes, "hwceil %s send 1 2", hwceil_version());
    CU_ASSERT_EQUAL(net_greeting_judge(&frame, dialer.token, 7, &greeting), -EPROTO);
}

/* Two streams on one thread. Only the first is read, and each may send up to `limit_bytes`. */
struct rig {
    struct net_stream out[2], in[2];
    struct net_pump *sender, *receiver;
};

static void rig_start(struct rig *rig, struct net_pump_config config, uint64_t limit_bytes)
{
    struct net_listener *listener = open_listener();
    struct error err;
    for (size_t i = 0; i < 2; i++) {
        struct net_dial dial = {.address = net_listener_address(listener),
                                .greeting = {.purpose = NET_SEND, .to = 7}};
        net_dial_all(&dialer, &dial, 1);
        rig->out[i].fd = dial.fd;
        rig->out[i].limit_bytes = limit_bytes;
        rig->in[i].fd = net_listener_claim(listener, &dial.greeting, 0);
        CU_ASSERT(net_socket_bound_send_buffer(dial.fd, 128 << 10));
    }
    net_listener_close(listener);
    config.numa_node = -1;
    CU_ASSERT_EQUAL(net_pump_start(&config, rig->in, 1, &rig->receiver, &err), 0);
    config.sending = true;
    CU_ASSERT_EQUAL(net_pump_start(&config, rig->out, 2, &rig->sender, &err), 0);
}

static void rig_stop(struct rig *rig)
{
    net_pump_stop(&rig->sender);
    net_pump_stop(&rig->receiver);
    for (size_t i = 0; i < 2; i++) {
        net_socket_abort(&rig->out[i].fd);
        net_socket_abort(&rig->in[i].fd);
    }
}

static bool reaches(const struct net_stream *stream, uint64_t bytes)
{
    uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    while (meter_read(&stream->bytes) < bytes && clock_now_ns() < deadline_ns)
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    return meter_read(&stream->bytes) == bytes;
}

static void assert_carries_exactly(bool copy, bool copies)
{
    const uint64_t limit = (9 << 20) + 12345;
    struct rig rig = {0};
    rig_start(&rig, (struct net_pump_config){.copy = copy}, limit);
    CU_ASSERT(reaches(&rig.out[0], limit));
    shutdown(rig.out[0].fd, SHUT_WR);
    CU_ASSERT(reaches(&rig.in[0], limit));
    CU_ASSERT_EQUAL(net_pump_copies(rig.sender), copies);
    rig_stop(&rig);
}

static void both_modes_carry_every_byte_past_a_blocked_stream(void)
{
    assert_carries_exactly(false, false);
    assert_carries_exactly(true, true);
}

static void in_lock_step_a_blocked_stream_holds_the_other_back(void)
{
    const uint64_t step = 64 << 10, limit = 64 << 20;
    struct rig rig = {0};
    rig_start(&rig, (struct net_pump_config){.step_bytes = step, .bundle = 1}, limit);
    clock_sleep_until(clock_now_ns() + 200 * NS_PER_MS);
    uint64_t ahead = meter_read(&rig.out[0].bytes);
    CU_ASSERT(ahead <= meter_read(&rig.out[1].bytes) + step && ahead < limit);
    net_socket_abort(&rig.in[1].fd);
    CU_ASSERT(reaches(&rig.out[0], limit));
    rig_stop(&rig);
}

/* Last, because the filter cannot be taken off. */
static void a_sender_that_is_denied_vmsplice_copies(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_vmsplice, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT_OF(code), code};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    CU_ASSERT_EQUAL_FATAL(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
    assert_carries_exactly(false, true);
}

UNIT_MAIN(CASE(endpoints_are_read_as_people_type_them), CASE(subnets_hold_their_addresses),
          CASE(the_port_admits_only_this_run_and_one_client),
          CASE(a_link_local_address_needs_its_interface), CASE(another_version_or_program_is_named),
          CASE(both_modes_carry_every_byte_past_a_blocked_stream),
          CASE(in_lock_step_a_blocked_stream_holds_the_other_back),
          CASE(a_sender_that_is_denied_vmsplice_copies))
