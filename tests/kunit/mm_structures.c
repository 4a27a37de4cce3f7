// SPDX-License-Identifier: MIT
/* The tree of areas, the page cache and the page tables, each on its own. */
#include "../../mm/area_tree.h"

#include <tally/kunit.h>
#include <tally/page.h>
#include <tally/page_cache.h>

#define SLOTS	  256UL
#define SLOT_SIZE 16UL

static unsigned int next_random(unsigned long *state)
{
	*state = *state * 6364136223846793005UL + 1;
	return *state >> 33;
}

/* The answer by brute force. An area that is not in the tree has an end of 0. */
static unsigned long highest_gap(const struct vm_area *areas, unsigned long size,
				 unsigned long high)
{
	for (size_t i = SLOTS; i-- > 0;)
		if (areas[i].end && areas[i].start < high && areas[i].end + size > high)
			high = areas[i].start;
	return high > size ? high - size : 0;
}

static void the_area_tree_agrees_with_a_linear_search(struct kunit *test)
{
	struct vm_area *areas = kunit_kzalloc(test, SLOTS * sizeof(*areas)), *root = NULL;
	unsigned long state = 1;

	for (int round = 0; round < 3000; round++) {
		unsigned long slot = next_random(&state) % SLOTS,
			      size = 1 + next_random(&state) % 90;
		unsigned long high = next_random(&state) % ((SLOTS + 2) * SLOT_SIZE);
		struct vm_area *area = &areas[slot];

		if (area->end) {
			KUNIT_EXPECT_EQ(test, area_tree_find(root, area->end - 1), area);
			area_tree_remove(&root, area);
			area->end = 0;
		} else {
			area->start = (slot + 1) * SLOT_SIZE;
			area->end = area->start + 1;
			area_tree_insert(&root, area);
			area->end += size % SLOT_SIZE;
			area_tree_resized(root, area);
		}
		KUNIT_ASSERT_TRUE(test, area_tree_find_gap(root, size, 1, high) ==
						highest_gap(areas, size, high));
	}
}

static void the_area_tree_stays_balanced_when_filled_in_order(struct kunit *test)
{
	struct vm_area *areas = kunit_kzalloc(test, 1023 * sizeof(*areas)), *root = NULL;

	for (unsigned long i = 0; i < 1023; i++) {
		areas[i] = (struct vm_area){ .start = i, .end = i + 1 };
		area_tree_insert(&root, &areas[i]);
	}
	KUNIT_EXPECT_EQ(test, root->height, 10);
}

static void write_byte(struct page_cache *cache, u64 offset, char byte)
{
	char *page = page_cache_prepare_write(cache, offset / PAGE_SIZE);

	page[offset % PAGE_SIZE] = byte;
	page_put(page);
	page_cache_extend(cache, offset + 1);
}

/* -1 in a hole. */
static int read_byte(struct page_cache *cache, u64 offset)
{
	u8 *page = page_cache_find(cache, offset / PAGE_SIZE);
	int byte = page ? page[offset % PAGE_SIZE] : -1;

	if (page)
		page_put(page);
	return byte;
}

static void a_page_cache_is_sparse_up_to_the_largest_size(struct kunit *test)
{
	struct page_cache cache = {};

	spin_lock_init(&cache.lock);
	write_byte(&cache, 0, 1);
	write_byte(&cache, PAGE_CACHE_MAX_SIZE - 1, 2);
	KUNIT_EXPECT_EQ(test, read_byte(&cache, 0), 1);
	KUNIT_EXPECT_EQ(test, read_byte(&cache, PAGE_CACHE_MAX_SIZE - 1), 2);
	KUNIT_EXPECT_EQ(test, read_byte(&cache, GiB), -1);
	KUNIT_EXPECT_EQ(test, cache.nr_pages, 2);
	page_cache_release(&cache);
}

static void truncating_and_punching_drop_pages_and_zero_the_edges(struct kunit *test)
{
	struct page_cache cache = {};

	spin_lock_init(&cache.lock);
	for (u64 page = 0; page < 400; page++)
		write_byte(&cache, page * PAGE_SIZE + 100, 1);
	page_cache_punch(&cache, 100, 200 * PAGE_SIZE + 100);
	KUNIT_EXPECT_EQ(test, read_byte(&cache, 100), 0);
	KUNIT_EXPECT_EQ(test, read_byte(&cache, 199 * PAGE_SIZE), -1);
	KUNIT_EXPECT_EQ(test, read_byte(&cache, 200 * PAGE_SIZE + 100), 1);

	page_cache_truncate(&cache, 201 * PAGE_SIZE + 100);
	KUNIT_EXPECT_EQ(test, read_byte(&cache, 201 * PAGE_SIZE + 100), 0);
	KUNIT_EXPECT_EQ(test, cache.nr_pages, 3);
	page_cache_release(&cache);
}

static void destroy(struct pgtable *table)
{
	pgtable_retire(table);
	pgtable_unmap(table, 0, USER_END);
	pgtable_destroy(table);
}

static void page_tables_go_with_their_last_entry(struct kunit *test)
{
	const unsigned long last = USER_END - PAGE_SIZE;
	struct pgtable table;

	KUNIT_ASSERT_TRUE(test, !pgtable_create(&table));
	KUNIT_EXPECT_EQ(test, pgtable_map(&table, last, zero_page, MAP_PAGE_READ), 0);
	KUNIT_EXPECT_EQ(test, pgtable_map(&table, last - 2 * MiB, zero_page, MAP_PAGE_READ), 0);
	KUNIT_EXPECT_EQ(test, table.nr_tables, 5);
	pgtable_unmap(&table, last, USER_END);
	KUNIT_EXPECT_EQ(test, table.nr_tables, 4);
	pgtable_unmap(&table, 0, USER_END);
	KUNIT_EXPECT_EQ(test, table.nr_tables, 1);
	destroy(&table);
}

static void a_shared_page_is_writable_in_neither_table(struct kunit *test)
{
	const unsigned int rights = MAP_PAGE_READ | MAP_PAGE_WRITE;
	struct pgtable parent = {}, child = {};
	void *page = page_alloc();
	unsigned int flags;

	KUNIT_ASSERT_TRUE(test, page && !pgtable_create(&parent) && !pgtable_create(&child));
	KUNIT_EXPECT_NE(test, parent.ttbr >> 48, child.ttbr >> 48);
	KUNIT_EXPECT_EQ(test, pgtable_map(&parent, GiB, page, rights | MAP_PAGE_OWNED), 0);
	KUNIT_EXPECT_EQ(test, pgtable_share(&child, &parent, 0, USER_END), 0);
	pgtable_protect(&child, 0, USER_END, rights);
	KUNIT_EXPECT_EQ(test, pgtable_lookup(&child, GiB, &flags), page);
	KUNIT_EXPECT_FALSE(test, flags & MAP_PAGE_WRITE);
	KUNIT_EXPECT_EQ(test, pgtable_lookup(&parent, GiB, &flags), page);
	KUNIT_EXPECT_FALSE(test, flags & MAP_PAGE_WRITE);
	destroy(&parent);
	destroy(&child);
}

KUNIT_SUITE(mm_structures, KUNIT_CASE(the_area_tree_agrees_with_a_linear_search),
	    KUNIT_CASE(the_area_tree_stays_balanced_when_filled_in_order),
	    KUNIT_CASE(a_page_cache_is_sparse_up_to_the_largest_size),
	    KUNIT_CASE(truncating_and_punching_drop_pages_and_zero_the_edges),
	    KUNIT_CASE(page_tables_go_with_their_last_entry),
	    KUNIT_CASE(a_shared_page_is_writable_in_neither_table));
