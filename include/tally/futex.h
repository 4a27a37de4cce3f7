/* SPDX-License-Identifier: MIT */
/* What exit and exec do to futexes. */
#pragma once

#include <tally/types.h>

void futex_wake_one(u32 __user *address);

/* Marks the robust futexes that the caller holds as having lost their owner. */
void futex_release_robust_list(void);
