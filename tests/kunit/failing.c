// SPDX-License-Identifier: MIT
/* Mistakes made on purpose, one a suite. tests/kunit/run checks that the kernel catches each. */
#include <tally/kunit.h>
#include <tally/mutex.h>
#include <tally/page.h>
#include <tally/spinlock.h>
#include <tally/symbols.h>

static void expects_wrongly(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, 1, 2);
}
KUNIT_SUITE(failing_expectation, KUNIT_CASE(expects_wrongly));

static void leaks_a_page(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, page_alloc());
}
KUNIT_SUITE(failing_leak, KUNIT_CASE(leaks_a_page));

static void recurses_for_ever(struct kunit *test)
{
	void (*volatile again)(struct kunit *) = recurses_for_ever;

	again(test);
	barrier(); /* no tail call */
}
KUNIT_SUITE(failing_stack, KUNIT_CASE(recurses_for_ever));

static void writes_to_its_code(struct kunit *test)
{
	*(volatile char *)(unsigned long)_stext = 0;
}
KUNIT_SUITE(failing_code_write, KUNIT_CASE(writes_to_its_code));

static void calls_a_page_of_data(struct kunit *test)
{
	u32 *page = page_alloc();

	KUNIT_ASSERT_TRUE(test, page);
	*page = 0xd65f03c0; /* ret */
	((void (*)(void))page)();
	page_free(page);
}
KUNIT_SUITE(failing_data_call, KUNIT_CASE(calls_a_page_of_data));

static void takes_two_locks_in_both_orders(struct kunit *test)
{
	static spinlock_t locks[2];

	for (int first = 0; first < 2; first++) {
		guard(spinlock)(&locks[first]);
		guard(spinlock)(&locks[!first]);
	}
}
KUNIT_SUITE(failing_lock_order, KUNIT_CASE(takes_two_locks_in_both_orders));

static void takes_a_mutex_with_interrupts_off(struct kunit *test)
{
	static struct mutex mutex;

	guard(irqsave)();
	guard(mutex)(&mutex);
}
KUNIT_SUITE(failing_sleep, KUNIT_CASE(takes_a_mutex_with_interrupts_off));

static void overflows_an_int(struct kunit *test)
{
	volatile int largest = INT_MAX;

	largest = largest + 1;
}
KUNIT_SUITE(failing_overflow, KUNIT_CASE(overflows_an_int));

/* Only another CPU, which is idle, can notice. */
static void spins_with_interrupts_off(struct kunit *test)
{
	local_irq_disable();
	for (;;)
		cpu_relax();
}
KUNIT_SUITE(failing_stuck, KUNIT_CASE(spins_with_interrupts_off));
