/* The timer's settings file, so that a command typed by hand finds the timer's store. */
#pragma once

#include "result/result.h"

#define BASELINE_STATE_DIR "/var/lib/hwceil"

/*
 * Unless `options` has a state_dir, takes it from `files`, which end with NULL, together with the
 * settings that belong to a store. As in systemd, the last assignment wins and a missing file is
 * no error.
 */
void settings_find_store(const char *const *files, struct baseline_options *options);
