/*
 * A test between two hosts that no controller joins. The client sends its plan over a control
 * connection, the listener consents, both carry it out, and they swap outcomes.
 */
#pragma once

#include "netperf/agent/transfer.h"

/* Greets every address of the request's host, and replies with the first that answers. */
int net_control_find(struct net_station *station, const struct net_request *request,
                     struct net_reply *reply, struct error *err);

/* Runs a plan whose legs all dial one listener. */
int net_control_connect(struct net_station *station, const struct net_plan *plan,
                        struct net_reply *reply, struct error *err);

/* Serves one client, or replies `idle` if none comes in time. */
int net_control_serve(struct net_station *station, double idle_seconds, struct net_reply *reply,
                      struct error *err);
