/*
 * A test between two hosts that no controller joins. The client sends its plan over a control
 * connection, both carry it out, and they swap results. Either end's reply is
 *
 *     {plan, client: RESULT, server: RESULT, path, peer_address, error}
 *
 * where a result is a transfer's reply, with the host's `name`, `stack` and `traffic`.
 */
#pragma once

#include "netperf/agent/transfer.h"

/* Greets the first address of {host, port} that answers, and replies with that `address`. */
int net_session_find(struct net_station *station, const json_t *request, json_t *reply,
                     struct error *err);

/* Runs the request, a plan whose legs all dial one listener. */
int net_session_connect(struct net_station *station, const json_t *request, json_t *reply,
                        struct error *err);

/* Serves one client, or replies {idle: true} if none comes within {seconds}. */
int net_session_serve(struct net_station *station, const json_t *request, json_t *reply,
                      struct error *err);
