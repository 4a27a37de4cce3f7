/* SPDX-License-Identifier: MIT */
/*
 * The lock checker of CONFIG_DEBUG_LOCKS. Locks made at one place in the code form a class, and
 * so does each static lock. It panics when two classes are taken in both orders, or when a task
 * might sleep where it must not. Without the option none of this costs a byte.
 */
#pragma once

#include <tally/types.h>

enum lock_kind {
	LOCK_SPINS,
	LOCK_SLEEPS
};

#ifdef CONFIG_DEBUG_LOCKS

struct lock_class_key {
	unsigned long made_at;
};

/* The locks that a task or a CPU holds now. */
struct held_locks {
	unsigned int count;
	struct held_lock {
		const struct lock_class_key *key;
		unsigned int class;
		bool in_interrupt;
	} locks[16];
};

void lockdep_init(struct lock_class_key *key);
void lockdep_acquire(const struct lock_class_key *key, enum lock_kind kind);
void lockdep_release(const struct lock_class_key *key, enum lock_kind kind);
void might_sleep(void);

#else

struct lock_class_key {
};
struct held_locks {
};

static inline void lockdep_init(struct lock_class_key *key)
{
}
static inline void lockdep_acquire(const struct lock_class_key *key, enum lock_kind kind)
{
}
static inline void lockdep_release(const struct lock_class_key *key, enum lock_kind kind)
{
}
static inline void might_sleep(void)
{
}

#endif
