/* Which finding a row of a table stands for. */
#pragma once

#include "core/map.h"
#include "report/render/ranking.h"

/* A node's own findings stand under these, in place of a path or a peer. */
#define BLAME_NODE "node"
#define BLAME_NIC "nic"

/* The gravest finding about each part's speed, by its host and its path or peer. */
struct map blame_index(const struct result *result);

/* The finding about a drive, unless it is about a slowness that these figures do not show. */
const struct finding *blame_drive(const struct map *index, const struct ranking *drives,
                                  const struct ranked *drive);

enum tone blame_tone(const struct finding *finding); /* plain for NULL */
