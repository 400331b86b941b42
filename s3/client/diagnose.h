/* Turns a failed request into one line that says what to put right. */
#pragma once

#include "s3/client/call.h"

/*
 * Sets `err` to "URL: DOING failed: WHY; ADVICE". Returns -EHOSTUNREACH if there was no answer,
 * -EREMOTEIO if the server owned the fault, and else -EIO.
 */
int s3_diagnose(const struct s3_call *call, const char *doing, struct error *err);

/* The region that a refusal names, if it is not the one that was signed for; else NULL. */
const char *s3_diagnose_region(const struct s3_call *call);
