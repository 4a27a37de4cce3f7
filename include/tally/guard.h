/* SPDX-License-Identifier: MIT */
/*
 * Scope guards: a lock or an object is released when its variable goes out of scope, in reverse
 * order, so any line may return. A function uses guards or goto unwinding, never both.
 */
#pragma once

#include <tally/errno.h>

/* After DEFINE_FREE(kfree, void *), `char *name __free(kfree) = ...` frees itself. */
#define DEFINE_FREE(release, type)                                         \
	static __always_inline void release##_at_scope_end(void *variable) \
	{                                                                  \
		type object = *(type *)variable;                           \
                                                                           \
		if (!IS_ERR_OR_NULL(object))                               \
			release(object);                                   \
	}
#define __free(release) __attribute__((cleanup(release##_at_scope_end)))

/* Hands a __free() variable's object to a new owner. */
#define no_free_ptr(variable)                           \
	({                                              \
		__typeof__(variable) kept = (variable); \
		(variable) = NULL;                      \
		kept;                                   \
	})

/* After DEFINE_GUARD(mutex, ...), `guard(mutex)(&lock);` holds @lock to the end of the scope. */
#define DEFINE_GUARD(name, type, acquire, release)                   \
	typedef type name##_guard_t;                                 \
	static __always_inline type name##_guard_enter(type object)  \
	{                                                            \
		acquire(object);                                     \
		return object;                                       \
	}                                                            \
	static __always_inline void name##_guard_leave(type *object) \
	{                                                            \
		release(*object);                                    \
	}

#define GUARD_VARIABLE(name, variable) \
	name##_guard_t variable __attribute__((cleanup(name##_guard_leave), unused))
#define guard(name) GUARD_VARIABLE(name, UNIQUE_NAME(guard)) = name##_guard_enter

/* Holds the guard for the statement that follows. It is a loop: `break` leaves only the guard. */
#define scoped_guard(name, ...) SCOPED_GUARD(name, UNIQUE_NAME(held), __VA_ARGS__)
#define SCOPED_GUARD(name, held, ...)              \
	for (bool held = true; held; held = false) \
		for (guard(name)(__VA_ARGS__); held; held = false)
