/* SPDX-License-Identifier: MIT */
/* The sleeping lock: one word, with an inline fast path. Task context only; not recursive. */
#pragma once

#include <tally/atomic.h>
#include <tally/guard.h>
#include <tally/lockdep.h>

enum {
	MUTEX_FREE,
	MUTEX_HELD,
	MUTEX_CONTENDED
};

/* All zeroes is unlocked. Outside static storage, mutex_init() names it to the checker. */
struct mutex {
	unsigned int state;
	struct lock_class_key class;
};

void mutex_lock_contended(struct mutex *mutex);
void mutex_wake_waiter(struct mutex *mutex);

static __always_inline void mutex_init(struct mutex *mutex)
{
	mutex->state = MUTEX_FREE;
	lockdep_init(&mutex->class);
}

static __always_inline void mutex_lock(struct mutex *mutex)
{
	might_sleep();
	lockdep_acquire(&mutex->class, LOCK_SLEEPS);
	/* This may wipe out MUTEX_CONTENDED, which the slow path then puts back. */
	if (unlikely(__atomic_exchange_n(&mutex->state, MUTEX_HELD, __ATOMIC_ACQUIRE)))
		mutex_lock_contended(mutex);
}

/* Does not touch @mutex after releasing it, so the next holder may free it. */
static __always_inline void mutex_unlock(struct mutex *mutex)
{
	lockdep_release(&mutex->class, LOCK_SLEEPS);
	if (unlikely(__atomic_exchange_n(&mutex->state, MUTEX_FREE, __ATOMIC_RELEASE) ==
		     MUTEX_CONTENDED))
		mutex_wake_waiter(mutex);
}

DEFINE_GUARD(mutex, struct mutex *, mutex_lock, mutex_unlock)
