/* SPDX-License-Identifier: MIT */
/*
 * Spinlocks. A lock that an interrupt handler takes is always taken with interrupts masked.
 * Nothing sleeps, pages in user memory or calls another CPU while it holds one.
 */
#pragma once

#include <asm/cpu.h>
#include <tally/atomic.h>
#include <tally/guard.h>
#include <tally/lockdep.h>

/* All zeroes is unlocked. Outside static storage, spin_lock_init() names it to the checker. */
typedef struct {
	unsigned int taken;
	struct lock_class_key class;
} spinlock_t;

void spin_lock_contended(spinlock_t *lock);

static __always_inline void spin_lock_init(spinlock_t *lock)
{
	lock->taken = 0;
	lockdep_init(&lock->class);
}

static __always_inline void spin_lock(spinlock_t *lock)
{
	lockdep_acquire(&lock->class, LOCK_SPINS);
	if (unlikely(__atomic_exchange_n(&lock->taken, 1, __ATOMIC_ACQUIRE)))
		spin_lock_contended(lock);
}

static __always_inline void spin_unlock(spinlock_t *lock)
{
	lockdep_release(&lock->class, LOCK_SPINS);
	store_release(&lock->taken, 0);
}

static __always_inline unsigned long spin_lock_irqsave(spinlock_t *lock)
{
	unsigned long flags = local_irq_save();

	spin_lock(lock);
	return flags;
}

static __always_inline void spin_unlock_irqrestore(spinlock_t *lock, unsigned long flags)
{
	spin_unlock(lock);
	local_irq_restore(flags);
}

/* guard(spinlock)(&lock) */
DEFINE_GUARD(spinlock, spinlock_t *, spin_lock, spin_unlock)

/* guard(spinlock_irqsave)(&lock) */
typedef struct {
	spinlock_t *lock;
	unsigned long flags;
} spinlock_irqsave_guard_t;

static __always_inline spinlock_irqsave_guard_t spinlock_irqsave_guard_enter(spinlock_t *lock)
{
	return (spinlock_irqsave_guard_t){ lock, spin_lock_irqsave(lock) };
}

static __always_inline void spinlock_irqsave_guard_leave(spinlock_irqsave_guard_t *held)
{
	spin_unlock_irqrestore(held->lock, held->flags);
}

/* guard(irqsave)() */
typedef unsigned long irqsave_guard_t;

static __always_inline unsigned long irqsave_guard_enter(void)
{
	return local_irq_save();
}

static __always_inline void irqsave_guard_leave(const unsigned long *flags)
{
	local_irq_restore(*flags);
}
