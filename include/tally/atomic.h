/* SPDX-License-Identifier: MIT */
/* Atomic operations on plain integers, and reference counts. Relaxed unless the name says more. */
#pragma once

#include <asm/barrier.h>
#include <tally/types.h>

#define load_acquire(p)		__atomic_load_n(p, __ATOMIC_ACQUIRE)
#define store_release(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)

/* These return the new value. */
#define atomic_add(p, n) __atomic_add_fetch(p, n, __ATOMIC_RELAXED)
#define atomic_sub(p, n) __atomic_sub_fetch(p, n, __ATOMIC_RELAXED)

/* These return the old value. */
#define atomic_or(p, bits)    __atomic_fetch_or(p, bits, __ATOMIC_RELAXED)
#define atomic_clear(p, bits) __atomic_fetch_and(p, ~(bits), __ATOMIC_RELAXED)
#define xchg(p, value)	      __atomic_exchange_n(p, value, __ATOMIC_ACQ_REL)

/* Stores @value if *@p equals *@expected; if not, updates *@expected and returns false. */
#define try_cmpxchg(p, expected, value) \
	__atomic_compare_exchange_n(p, expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

typedef unsigned int refcount_t;

static inline void refcount_get(refcount_t *count)
{
	atomic_add(count, 1);
}

/* True for the last reference, whose owner then sees all that the others wrote. */
static inline bool refcount_put(refcount_t *count)
{
	return __atomic_sub_fetch(count, 1, __ATOMIC_ACQ_REL) == 0;
}
