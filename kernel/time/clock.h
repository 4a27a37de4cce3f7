/* SPDX-License-Identifier: MIT */
/* The clocks that a program can name. */
#pragma once

#include "../signal/signal.h"

/* The first three are the low bits of a CPU clock's id. */
enum clock_kind {
	CPU_TIME,
	CPU_USER_TIME,
	CPU_RUNTIME,
	MONOTONIC,
	REALTIME
};

struct clock {
	enum clock_kind kind;
	bool per_thread; /* of a CPU clock */
	pid_t owner;
};

static inline bool is_cpu_clock(struct clock clock)
{
	return clock.kind < MONOTONIC;
}

static inline u64 cpu_time(enum clock_kind kind, const struct usage *usage)
{
	return usage->user_time + (kind == CPU_USER_TIME ? 0 : usage->system_time);
}

/* 0, or -EINVAL. */
int clock_from_id(int id, struct clock *clock);

/* Under tasks_lock for a CPU clock; -EINVAL if its owner has gone. */
int clock_read(struct clock clock, u64 *now);
