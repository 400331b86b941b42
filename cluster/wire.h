/*
 * The conversation between the controller and an agent. The agent opens with one plain line,
 * "hwceil-agent VERSION", whose form never changes. Every later line is a JSON object
 * {"type", "body"}:
 *
 *   to the agent    step {probe, host, options, request}; go (every host has sent sync);
 *                   stop (end this step now); ping
 *   from the agent  beat (its rate, twice a second during a step); sync; event; notice;
 *                   reply or error {errno, text} (the end of a step); bye (it has cleaned up)
 */
#pragma once

#include <sys/types.h>

#include "core/doc.h"

#define WIRE_GREETING "hwceil-agent "

struct wire_reader {
    struct text buffer;
    size_t start;   /* of the first line not yet taken */
    size_t scanned; /* no line ends between `start` and here */
};

/* Appends one message. Takes the reference to `body`, which may be NULL. */
void wire_encode(struct text *out, const char *type, json_t *body);

void wire_feed(struct wire_reader *reader, const void *bytes, size_t length);

/* One read(), whose result it returns. */
ssize_t wire_read(struct wire_reader *reader, int fd);

/* 1 and a line, valid until the next feed; 0 if none is complete; an error past the size limit. */
int wire_next_line(struct wire_reader *reader, const char **line, struct error *err);

/* The same for a new message, which has a string `type`. */
int wire_next_message(struct wire_reader *reader, json_t **message, struct error *err);

/*
 * Refuses a reply with a figure that no measurement gives, or a finding that is not one. A single
 * absurd rate would otherwise make the healthy hosts look slow beside it.
 */
int wire_check_reply(json_t *reply, struct error *err);
