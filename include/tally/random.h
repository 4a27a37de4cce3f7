/* SPDX-License-Identifier: MIT */
/* Random bytes from the device tree's seed: the same seed gives the same bytes. */
#pragma once

#include <tally/types.h>

void random_add_seed(const void *seed, size_t size);

/* Any context. */
void get_random_bytes(void *buffer, size_t size);
