// SPDX-License-Identifier: MIT
/* Misuses of the heap, made on purpose. tests/kunit/run checks that the kernel catches each. */
#include <tally/kunit.h>
#include <tally/slab.h>

#define SIZE 41

/* Volatile, to keep the mistakes from the compiler. */
static char *volatile object;

static void writes_past_the_end(struct kunit *test)
{
	object = kmalloc(SIZE);
	object[SIZE] = 0;
	kfree(object);
}
KUNIT_SUITE(failing_overrun, KUNIT_CASE(writes_past_the_end));

/* NOLINTBEGIN(clang-analyzer-unix.Malloc) */
static void writes_after_the_free(struct kunit *test)
{
	object = kmalloc(SIZE);
	kfree(object);
	object[SIZE - 1] = 0;
	object = kmalloc(SIZE);
}
KUNIT_SUITE(failing_stale_write, KUNIT_CASE(writes_after_the_free));

static void frees_twice(struct kunit *test)
{
	object = kmalloc(SIZE);
	kfree(object);
	kfree(object);
}
KUNIT_SUITE(failing_double_free, KUNIT_CASE(frees_twice));
/* NOLINTEND(clang-analyzer-unix.Malloc) */
