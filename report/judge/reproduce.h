/*
 * Sets a finding's `reproduce`: a fio or iperf3 command for someone who does not have this tool.
 * People paste these into a root shell, so every outside word is quoted, a device is only ever
 * read, and the only files written are new ones, which fio removes.
 */
#pragma once

#include "report/judge/fleet.h"

void reproduce_drive(struct finding *finding, struct fleet_drive *drive, enum io io);

/* All of the node's drives at once. */
void reproduce_node(struct finding *finding, const struct fleet_node *node, enum io io);

/* To be run on the finding's host, against a server on `server`. `way` is the host's. */
void reproduce_link(struct finding *finding, const struct fleet_node *server, enum way way);
