/* SPDX-License-Identifier: MIT */
/*
 * Races between four threads, each of them a CPU, under ThreadSanitizer. The seed fixes what each
 * CPU sets out to do, but not how the threads interleave.
 */
#pragma once

#include "../support/test.h"

/* Lets the other CPUs get ahead, by a little or by a lot. */
void dawdle(void);
