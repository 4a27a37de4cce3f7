// SPDX-License-Identifier: MIT
/*
 * The lock checker. It remembers which classes of lock were taken under which, and panics at the
 * first order that closes a cycle, whether or not it deadlocks this time. It also catches a
 * spinlock that one path takes with interrupts on while an interrupt handler takes it too.
 * Two locks of one class may nest: their owner orders them.
 *
 * Mutexes are held by a task, and spinlocks by a CPU: the run queue's is held across a switch.
 */
#include <tally/irq.h>
#include <tally/printk.h>
#include <tally/smp.h>
#include <tally/symbols.h>
#include <tally/task.h>

#define NR_CLASSES 512

static struct lock_class {
	unsigned long name; /* where its locks are made, or the static lock itself */
	unsigned long first_taken_at;
	bool taken_in_interrupt, taken_with_interrupts_on;
	unsigned long later[NR_CLASSES / 64]; /* the classes taken under it, directly or not */
} classes[NR_CLASSES];

static struct held_locks held_spinlocks[NR_CPUS];
static unsigned int graph_taken; /* a bare lock, since a checked one would recurse */

__noinline void lockdep_init(struct lock_class_key *key)
{
	key->made_at = (unsigned long)__builtin_return_address(0);
}

static unsigned int class_of(const struct lock_class_key *key, unsigned long caller)
{
	unsigned long name = key->made_at ?: (unsigned long)key;
	unsigned int index = hash_word(name, NR_CLASSES);

	if (name < (unsigned long)_text || name >= (unsigned long)_end)
		panic("a lock was taken without having been initialised");

	for (unsigned int tries = 0; tries < NR_CLASSES;
	     tries++, index = (index + 1) % NR_CLASSES) {
		unsigned long seen = READ_ONCE(classes[index].name);

		if (!seen && try_cmpxchg(&classes[index].name, &seen, name))
			classes[index].first_taken_at = caller;
		if (!seen || seen == name)
			return index;
	}
	panic("too many classes of lock");
}

static const char *name_of(unsigned int id)
{
	struct symbol symbol;

	return symbol_by_address(classes[id].first_taken_at, &symbol) ? symbol.name : "?";
}

static bool is_before(unsigned int first, unsigned int second)
{
	return READ_ONCE(classes[first].later[second / 64]) & BIT(second % 64);
}

static void record_order(unsigned int first, unsigned int second)
{
	if (first == second || is_before(first, second))
		return;

	while (xchg(&graph_taken, 1))
		cpu_relax();
	if (is_before(second, first))
		panic("lock order: the lock of %s is taken under that of %s, and also before it",
		      name_of(second), name_of(first));

	for (unsigned int id = 0; id < NR_CLASSES; id++) {
		if (id != first && !is_before(id, first))
			continue;
		for (unsigned int word = 0; word < NR_CLASSES / 64; word++)
			classes[id].later[word] |= classes[second].later[word];
		classes[id].later[second / 64] |= BIT(second % 64);
	}
	store_release(&graph_taken, 0);
}

static void record_interrupt_use(unsigned int id, bool interrupts_on)
{
	if (interrupts_on)
		classes[id].taken_with_interrupts_on = true;
	if (in_interrupt())
		classes[id].taken_in_interrupt = true;
	if (classes[id].taken_with_interrupts_on && classes[id].taken_in_interrupt)
		panic("the lock of %s is taken in an interrupt, and also with interrupts on",
		      name_of(id));
}

static struct held_locks *held(enum lock_kind kind)
{
	return kind == LOCK_SLEEPS ? &current->held_mutexes : &held_spinlocks[cpu_id()];
}

__noinline void lockdep_acquire(const struct lock_class_key *key, enum lock_kind kind)
{
	bool interrupts_on = !irqs_disabled();
	struct held_locks *mine = held(kind);
	unsigned int id;

	guard(irqsave)();
	id = class_of(key, (unsigned long)__builtin_return_address(0));
	record_interrupt_use(id, interrupts_on);

	/* An interrupt's locks are not ordered after those of the code that it interrupted. */
	for (unsigned int i = 0; i < mine->count; i++) {
		if (mine->locks[i].key == key)
			panic("the lock of %s is taken twice", name_of(id));
		if (mine->locks[i].in_interrupt == in_interrupt())
			record_order(mine->locks[i].class, id);
	}
	BUG_ON(mine->count == ARRAY_SIZE(mine->locks));
	mine->locks[mine->count++] = (struct held_lock){ key, id, in_interrupt() };
}

void lockdep_release(const struct lock_class_key *key, enum lock_kind kind)
{
	struct held_locks *mine = held(kind);

	guard(irqsave)();
	for (unsigned int i = 0; i < mine->count; i++) {
		if (mine->locks[i].key == key) {
			mine->locks[i] = mine->locks[--mine->count];
			return;
		}
	}
	panic("a lock is released that is not held");
}

void might_sleep(void)
{
	const struct held_locks *spinlocks = held(LOCK_SPINS);

	if (irqs_disabled())
		panic("might sleep with interrupts off");
	if (spinlocks->count)
		panic("might sleep under the spinlock of %s", name_of(spinlocks->locks[0].class));
}
