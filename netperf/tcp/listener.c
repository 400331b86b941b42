#include "netperf/tcp/listener.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/text.h"
#include "netperf/tcp/socket.h"

#define GREETING_NS (5 * NS_PER_SECOND)
#define PROBE_NS (30 * NS_PER_SECOND)
#define UNCLAIMED_NS (30 * NS_PER_SECOND)

struct caller {
    int fd; /* -1 in a free slot */
    bool probing;
    uint64_t deadline_ns;
    struct net_frame frame;
};

struct guest {
    int fd;
    uint64_t deadline_ns;
    struct net_greeting greeting;
};

struct net_listener {
    int fd, stop_fd;
    char *token;
    uint32_t self;
    pthread_t thread;
    size_t slots;
    struct caller *callers; /* the thread's own */

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t arrived;
    struct guest *guests;
    size_t guest_count;
    bool busy;
};

static void hang_up(struct caller *caller)
{
    close(caller->fd);
    caller->fd = -1;
}

static void drop_guests(struct net_listener *listener, uint64_t due_ns, bool control_too)
{
    for (size_t i = listener->guest_count; i-- > 0;) {
        struct guest *guest = &listener->guests[i];
        if (guest->deadline_ns > due_ns || (guest->greeting.purpose == NET_CONTROL && !control_too))
            continue;
        net_socket_abort(&guest->fd);
        *guest = listener->guests[--listener->guest_count];
    }
}

static void admit(struct net_listener *listener, struct caller *caller,
                  const struct net_greeting *greeting)
{
    bool control = greeting->purpose == NET_CONTROL;
    pthread_mutex_lock(&listener->lock);
    drop_guests(listener, clock_now_ns(), false);
    bool room = listener->guest_count < listener->slots && !(control && listener->busy);
    if (net_answer_send(caller->fd, room ? NET_WELCOME : NET_BUSY) == 0 && room) {
        listener->guests[listener->guest_count++] =
            (struct guest){caller->fd, clock_now_ns() + UNCLAIMED_NS, *greeting};
        listener->busy |= control;
        caller->fd = -1;
        pthread_cond_broadcast(&listener->arrived);
    } else {
        hang_up(caller);
    }
    pthread_mutex_unlock(&listener->lock);
}

static void hear_greeting(struct net_listener *listener, struct caller *caller)
{
    int whole = net_frame_read(caller->fd, &caller->frame);
    if (whole == 0)
        return;
    struct net_greeting greeting = {0};
    int answer =
        whole < 0 ? whole
                  : net_greeting_judge(&caller->frame, listener->token, listener->self, &greeting);
    if (answer == NET_WELCOME && greeting.purpose != NET_PROBE) {
        admit(listener, caller, &greeting);
        return;
    }
    if (answer >= 0)
        net_answer_send(caller->fd, (enum net_answer)answer);
    if (answer != NET_WELCOME) {
        hang_up(caller);
        return;
    }
    caller->probing = true;
    caller->deadline_ns = clock_now_ns() + PROBE_NS;
}

/* A probe is a run of zeros and a last byte that is not. Each is answered with one byte. */
static void hear_probe(struct caller *caller)
{
    char bytes[16384];
    ssize_t got = recv(caller->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (got > 0 && bytes[got - 1])
        send(caller->fd, "!", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    else if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        hang_up(caller);
}

/* The caller that has gone longest without a greeting, or NULL. */
static struct caller *oldest_stranger(struct net_listener *listener)
{
    struct caller *oldest = NULL;
    for (struct caller *c = listener->callers; c < listener->callers + listener->slots; c++)
        if (c->fd >= 0 && !c->probing && (!oldest || c->deadline_ns < oldest->deadline_ns))
            oldest = c;
    return oldest;
}

static struct caller *make_room(struct net_listener *listener)
{
    for (size_t i = 0; i < listener->slots; i++)
        if (listener->callers[i].fd < 0)
            return &listener->callers[i];
    struct caller *oldest = oldest_stranger(listener);
    if (oldest)
        hang_up(oldest);
    return oldest;
}

/* Only a few at a time, so that a crowd cannot push out a caller whose greeting has come. */
static void accept_callers(struct net_listener *listener)
{
    for (int i = 0; i < NET_LISTENER_SPARE / 2; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
            struct caller *oldest = oldest_stranger(listener);
            if (oldest)
                hang_up(oldest);
            else
                clock_sleep_until(clock_now_ns() + 50 * NS_PER_MS);
        }
        if (fd < 0)
            return;
        struct caller *caller = make_room(listener);
        if (!caller) {
            close(fd);
            return;
        }
        *caller = (struct caller){.fd = fd, .deadline_ns = clock_now_ns() + GREETING_NS};
        hear_greeting(listener, caller);
    }
}

static void *serve(void *context)
{
    struct net_listener *listener = context;
    AUTO_FREE struct pollfd *polls = xcalloc(listener->slots + 2, sizeof *polls);
    AUTO_FREE size_t *slot_of = xcalloc(listener->slots + 2, sizeof *slot_of);
    for (;;) {
        size_t count = 0;
        polls[count++] = (struct pollfd){.fd = listener->stop_fd, .events = POLLIN};
        polls[count++] = (struct pollfd){.fd = listener->fd, .events = POLLIN};
        for (size_t i = 0; i < listener->slots; i++) {
            if (listener->callers[i].fd < 0)
                continue;
            slot_of[count] = i;
            polls[count++] = (struct pollfd){.fd = listener->callers[i].fd, .events = POLLIN};
        }
        poll(polls, count, 500);
        if (polls[0].revents)
            return NULL;
        for (size_t i = 2; i < count; i++) {
            struct caller *caller = &listener->callers[slot_of[i]];
            if (polls[i].revents && caller->probing)
                hear_probe(caller);
            else if (polls[i].revents)
                hear_greeting(listener, caller);
            if (caller->fd >= 0 && clock_now_ns() > caller->deadline_ns)
                hang_up(caller);
        }
        if (polls[1].revents)
            accept_callers(listener);
    }
}

static int cannot_listen(const union net_address *address, int errnum, struct error *err)
{
    struct net_address_text where = net_address_format_with_port(address);
    if (errnum == EADDRINUSE)
        return error_set(err, errnum,
                         "cannot listen on %s: the port is in use; stop what holds it, or choose "
                         "another with --port or --listen",
                         where.text);
    if (errnum == EACCES)
        return error_set(err, errnum,
                         "cannot listen on %s: only root may use that port; choose one above 1023",
                         where.text);
    if (errnum == EADDRNOTAVAIL)
        return error_set(err, errnum,
                         "cannot listen on %s: this host has no such address; see `ip address`",
                         where.text);
    return error_system(err, errnum, "cannot listen on %s", where.text);
}

int net_listener_bind(const union net_address *address, struct error *err)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return cannot_listen(address, errno, err);
    net_socket_set(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    net_socket_set(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    if (address->any.sa_family == AF_INET6)
        net_socket_set(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(fd, &address->any, net_address_size(address)) == 0)
        return fd;
    int rc = cannot_listen(address, errno, err);
    close(fd);
    return rc;
}

static void free_listener(struct net_listener *listener)
{
    alloc_close_indirect(&listener->fd);
    alloc_close_indirect(&listener->stop_fd);
    for (size_t i = 0; i < listener->slots; i++)
        alloc_close_indirect(&listener->callers[i].fd);
    drop_guests(listener, UINT64_MAX, true);
    pthread_cond_destroy(&listener->arrived);
    pthread_mutex_destroy(&listener->lock);
    free(listener->callers);
    free(listener->guests);
    free(listener->token);
    free(listener);
}

static int start(struct net_listener *listener, const struct net_listener_config *config,
                 struct error *err)
{
    listener->fd = net_listener_bind(&config->address, err);
    if (listener->fd < 0)
        return listener->fd;
    int rc = net_socket_set_congestion(listener->fd, config->congestion, err);
    if (rc < 0)
        return rc;
    listener->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (listener->stop_fd < 0 || listen(listener->fd, 4096) < 0)
        return cannot_listen(&config->address, errno, err);
    rc = pthread_create(&listener->thread, NULL, serve, listener);
    return rc ? error_system(err, rc, "cannot start the thread for the data port") : 0;
}

int net_listener_open(const struct net_listener_config *config, struct net_listener **opened,
                      struct error *err)
{
    struct net_listener *listener = xcalloc(1, sizeof *listener);
    listener->stop_fd = -1;
    listener->token = xstrdup(config->token);
    listener->self = config->self;
    listener->slots = config->expected + NET_LISTENER_SPARE;
    listener->guests = xcalloc(listener->slots, sizeof *listener->guests);
    listener->callers = xcalloc(listener->slots, sizeof *listener->callers);
    for (size_t i = 0; i < listener->slots; i++)
        listener->callers[i].fd = -1;
    pthread_mutex_init(&listener->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&listener->arrived, &monotonic);
    pthread_condattr_destroy(&monotonic);

    int rc = start(listener, config, err);
    if (rc < 0)
        free_listener(listener);
    else
        *opened = listener;
    return rc;
}

union net_address net_listener_address(const struct net_listener *listener)
{
    return net_address_local(listener->fd);
}

static int take_guest(struct net_listener *listener, const struct net_greeting *wanted)
{
    for (size_t i = 0; i < listener->guest_count; i++) {
        struct guest guest = listener->guests[i];
        if (guest.greeting.purpose == wanted->purpose && guest.greeting.round == wanted->round &&
            guest.greeting.from == wanted->from) {
            listener->guests[i] = listener->guests[--listener->guest_count];
            return guest.fd;
        }
    }
    return -ETIMEDOUT;
}

int net_listener_claim(struct net_listener *listener, const struct net_greeting *wanted,
                       uint64_t deadline_ns)
{
    struct timespec deadline = clock_timespec(deadline_ns);
    pthread_mutex_lock(&listener->lock);
    int fd = take_guest(listener, wanted);
    while (fd < 0 && clock_now_ns() < deadline_ns) {
        pthread_cond_timedwait(&listener->arrived, &listener->lock, &deadline);
        fd = take_guest(listener, wanted);
    }
    pthread_mutex_unlock(&listener->lock);
    return fd;
}

void net_listener_idle(struct net_listener *listener)
{
    pthread_mutex_lock(&listener->lock);
    drop_guests(listener, UINT64_MAX, true);
    listener->busy = false;
    pthread_mutex_unlock(&listener->lock);
}

void net_listener_close(struct net_listener *listener)
{
    if (!listener)
        return;
    eventfd_write(listener->stop_fd, 1);
    pthread_join(listener->thread, NULL);
    free_listener(listener);
}
