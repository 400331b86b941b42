/* The controller half. A host that fails here has an `error` in the window, and stops nothing. */
#include "s3/watch/watch.h"

#include <math.h>

#include "core/stats.h"
#include "s3/watch/agent.h"

/* The load waits for these steps, which only read /proc and /sys. */
#define STEP_SECONDS 10

/* A generator that is a watched server too gets the server's order alone. */
static bool is_watched(const struct job *load, size_t generator)
{
    const struct targets *servers = load->watched->targets;
    return targets_find(servers, job_host_name(load, generator)) < servers->count;
}

/* Runs an order on the servers, or on the other generators. The caller frees the step. */
static struct step run_order(struct job *load, struct watch_order order)
{
    struct job *job = order.server ? load->watched : load;
    struct step step = step_new(job, "watch", "watching", 0);
    step.deadline_seconds = STEP_SECONDS;
    step.cleanup = order.step == WATCH_END; /* an interrupted load still shows what it saw */
    for (size_t host = 0; host < step.count; host++) {
        if (!order.server && is_watched(load, host))
            continue;
        struct watch_order *request = step_request(&step, host);
        *request = order;
        const struct strlist *paths = &job->targets->hosts[host].paths;
        for (size_t i = 0; order.server && order.step == WATCH_FIND && i < paths->count; i++)
            PUSH(request->paths, paths->items[i]);
    }
    job_run(job, &step);
    return step;
}

void watch_begin(struct job *load, double delay_seconds, double seconds)
{
    struct watch_order order = {.delay_seconds = delay_seconds, .seconds = seconds};
    for (order.step = WATCH_FIND; order.step <= WATCH_START; order.step++) {
        for (int servers = 1; servers >= 0; servers--) {
            order.server = servers;
            struct step step = run_order(load, order);
            step_free(&step);
        }
    }
}

void watch_keep_alive(struct job *load)
{
    if (load->watched->fleet != load->fleet)
        job_pause(load->watched, "watching", 0);
}

static void gather(struct job *load, bool servers, struct watch_reply_list *replies)
{
    AUTO_STEP struct step step =
        run_order(load, (struct watch_order){.step = WATCH_END, .server = servers});
    for (size_t i = 0; i < step.count; i++) {
        const struct call *call = &step.calls[i];
        const char *name = job_host_name(servers ? load->watched : load, i);
        struct watch_reply *reply = call->reply ? call->reply : ARENA_NEW(struct watch_reply);
        struct watch_reply *same = NULL; /* the same host, perhaps by another name */
        EACH(known, *replies)
            if (!servers && (text_equal(known->seen.host, name) ||
                             text_equal(known->identity, reply->identity)))
                same = known;
        if (same) {
            same->seen.generator = true;
            continue;
        }
        reply->seen.host = arena_text(name);
        reply->seen.error = arena_text(call->error);
        reply->seen.server = servers;
        reply->seen.generator = !servers;
        PUSH(*replies, reply);
    }
}

/* An interface, and the queueing on every route that begins or ends at it. */
struct link {
    struct watch_nic *nic;
    struct numbers queues;
};

static void add_route(struct link *link, const struct watch_route *route)
{
    if (!link)
        return;
    numbers_add(&link->queues, route->queue_seconds);
    link->nic->flows = round((link->nic->flows + route->flows) * 100) / 100;
}

/*
 * A queue at one link delays every route of that link, and only one or two of any other. So a
 * link's own queue is what nearly all of its routes have: their lower quartile.
 */
static void place_queues(const struct watch_reply_list *replies)
{
    struct LIST_OF(struct link) links = {0};
    AUTO_MAP struct map by_address = {0};
    EACH(reply, *replies) {
        EACH(nic, reply->seen.nics) {
            struct link *link = APPEND(links);
            link->nic = nic;
            EACH(route, reply->routes)
                if (text_equal(route->interface, nic->interface))
                    map_put(&by_address, route->from, NULL, link);
        }
    }
    EACH(reply, *replies) {
        EACH(route, reply->routes) {
            add_route(map_get(&by_address, route->from, NULL), route);
            add_route(map_get(&by_address, route->to, NULL), route);
        }
    }
    EACH(link, links) {
        if (!link->queues.count)
            continue;
        stats_sort(link->queues.items, link->queues.count);
        SET(link->nic, queue_seconds, link->queues.items[link->queues.count / 4]);
    }
}

struct watch_window *watch_end(struct job *load)
{
    struct watch_reply_list replies = {0};
    gather(load, true, &replies);
    gather(load, false, &replies);
    place_queues(&replies);

    struct watch_window *window = ARENA_NEW(struct watch_window);
    EACH(reply, replies)
        PUSH(window->hosts, &reply->seen);
    const struct pool_list *pools = &load->watched->targets->topology.pools;
    if (pools->count) {
        window->pool_nodes = pools->items[0]->hosts.count;
        for (size_t host = 0; host < window->pool_nodes; host++)
            window->pool_drives += pool_paths(pools->items[0], host)->count;
    }
    const struct s3_cluster *reported = &load->result->s3.cluster;
    const struct report_options *given = &load->options->report;
    if (reported->pools.count)
        SET(window, parity, reported->parity);
    else if (HAS(given, parity))
        SET(window, parity, given->parity);
    return window;
}

/* It has no `check` or `measure`: the S3 load runs its steps. */
const struct probe watch_probe = {
    .name = "watch",
    .request = watch_order_type,
    .reply = watch_reply_type,
    .step = watch_agent_step,
    .finish = watch_agent_finish,
};
