// SPDX-License-Identifier: MIT
/* The page allocator and kmalloc(). The runner fails a case that leaves a page behind. */
#include <tally/kunit.h>
#include <tally/page.h>
#include <tally/slab.h>
#include <tally/string.h>
#include <tally/uaccess.h>

static bool is_filled(const void *memory, u8 byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (((const u8 *)memory)[i] != byte)
			return false;
	return true;
}

static void a_recycled_page_is_zeroed_on_request(struct kunit *test)
{
	void *page = page_alloc();

	KUNIT_ASSERT_TRUE(test, page);
	page_free(memset(page, 0xff, PAGE_SIZE));
	page = page_zalloc();
	KUNIT_ASSERT_TRUE(test, page);
	KUNIT_EXPECT_TRUE(test, is_filled(page, 0, PAGE_SIZE));
	page_free(page);
}

static void only_the_last_put_frees_a_page(struct kunit *test)
{
	void *page = page_alloc();
	unsigned long free = nr_free_pages();

	KUNIT_ASSERT_TRUE(test, page);
	page_get(page);
	KUNIT_EXPECT_TRUE(test, page_is_shared(page));
	page_put(page);
	KUNIT_EXPECT_FALSE(test, page_is_shared(page));
	KUNIT_EXPECT_EQ(test, nr_free_pages(), free);
	page_put(page);
	KUNIT_EXPECT_EQ(test, nr_free_pages(), free + 1);
}

static void objects_of_every_size_are_aligned_and_apart(struct kunit *test)
{
	const size_t count = 1500, step = 3;
	u8 **objects = kunit_kzalloc(test, count * sizeof(*objects));

	for (size_t i = 0; i < count; i++) {
		objects[i] = kmalloc(i * step);
		KUNIT_ASSERT_TRUE(test, objects[i]);
		KUNIT_EXPECT_EQ(test, (unsigned long)READ_ONCE(objects[i]) % 16, 0);
		memset(objects[i], (u8)i, i * step);
	}
	for (size_t i = 0; i < count; i++) {
		KUNIT_EXPECT_TRUE(test, is_filled(objects[i], (u8)i, i * step));
		kfree(objects[i]);
	}
}

static void small_objects_waste_little(struct kunit *test)
{
	const size_t count = 2000, size = 200;
	void **objects = kunit_kzalloc(test, count * sizeof(*objects));
	unsigned long slabs = nr_slab_pages();

	for (size_t i = 0; i < count; i++)
		objects[i] = kmalloc(size);
	KUNIT_EXPECT_LE(test, (nr_slab_pages() - slabs) * PAGE_SIZE, count * size * 6 / 5);
	for (size_t i = 0; i < count; i++)
		kfree(objects[i]);
}

static void a_large_allocation_is_guarded_and_gone_when_freed(struct kunit *test)
{
	const size_t size = 3 * MiB;
	char *memory = kzalloc(size), *volatile stale = memory;
	char bytes[8];

	KUNIT_ASSERT_TRUE(test, memory);
	memory[size - 1] = 7;
	KUNIT_EXPECT_EQ(test, ((char *)kmalloc_page(memory + size - 1))[PAGE_SIZE - 1], 7);
	KUNIT_EXPECT_EQ(test, copy_from_kernel_nofault(bytes, stale + size - 3, sizeof(bytes)), 3);
	kfree(memory);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the probe is meant to find nothing */
	KUNIT_EXPECT_EQ(test, copy_from_kernel_nofault(bytes, stale, 1), 0);
}

static void impossible_sizes_are_refused(struct kunit *test)
{
	volatile size_t largest = ULONG_MAX;

	KUNIT_EXPECT_FALSE(test, kmalloc(nr_total_pages() * PAGE_SIZE));
	KUNIT_EXPECT_FALSE(test, kmalloc(largest));
	KUNIT_EXPECT_FALSE(test, kcalloc(largest / 2 + 2, 2));
}

KUNIT_SUITE(mm_alloc, KUNIT_CASE(a_recycled_page_is_zeroed_on_request),
	    KUNIT_CASE(only_the_last_put_frees_a_page),
	    KUNIT_CASE(objects_of_every_size_are_aligned_and_apart),
	    KUNIT_CASE(small_objects_waste_little),
	    KUNIT_CASE(a_large_allocation_is_guarded_and_gone_when_freed),
	    KUNIT_CASE(impossible_sizes_are_refused));
