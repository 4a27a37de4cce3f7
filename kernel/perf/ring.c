// SPDX-License-Identifier: MIT
/* The ring's memory, and the copies that cross its pages. ring.h has the protocol. */
#include "ring.h"

static size_t nr_tables(size_t nr_pages)
{
	return (nr_pages + PERF_TABLE_PAGES - 1) / PERF_TABLE_PAGES;
}

void perf_ring_free(struct perf_ring *ring)
{
	for (size_t i = 0; i < nr_tables(ring->nr_pages) && ring->tables[i]; i++) {
		u64 **table = ring->tables[i];

		for (size_t j = 0; j < perf_min(ring->nr_pages, PERF_TABLE_PAGES) && table[j]; j++)
			perf_host_free_page(table[j]);
		perf_host_free(table);
	}
	if (ring->page)
		perf_host_free_page(ring->page);
	perf_host_free(ring);
}

static bool populate(struct perf_ring *ring)
{
	size_t table_pages = perf_min(ring->nr_pages, PERF_TABLE_PAGES);

	for (size_t i = 0; i < nr_tables(ring->nr_pages); i++) {
		ring->tables[i] = perf_host_alloc(table_pages * sizeof(void *));
		if (!ring->tables[i])
			return false;
		for (size_t j = 0; j < table_pages; j++) {
			ring->tables[i][j] = perf_host_alloc_page();
			if (!ring->tables[i][j])
				return false;
		}
	}
	ring->page = perf_host_alloc_page();
	return ring->page;
}

/* @nr_pages is 0, or a power of two up to PERF_MAX_RING_PAGES. */
struct perf_ring *perf_ring_alloc(size_t nr_pages)
{
	struct perf_ring *ring =
		perf_host_alloc(sizeof(*ring) + nr_tables(nr_pages) * sizeof(void *));

	if (!ring)
		return NULL;
	ring->nr_pages = nr_pages;
	if (!populate(ring)) {
		perf_ring_free(ring);
		return NULL;
	}
	ring->mask = nr_pages ? nr_pages * PERF_PAGE_SIZE - 1 : 0;
	perf_host_spin_init(&ring->lock, PERF_LOCK_RING);
	perf_host_spin_init(&ring->users_lock, PERF_LOCK_RING_USERS);
	perf_list_init(&ring->users);
	ring->page->data_offset = PERF_PAGE_SIZE;
	ring->page->data_size = nr_pages * PERF_PAGE_SIZE;
	return ring;
}

/* Takes as many of @size bytes, whole words, as lie in one page. Returns how many. */
PERF_INLINE size_t take_span(struct perf_writer *writer, size_t size, void **span)
{
	perf_writer_settle(writer);
	size = perf_min(size, PERF_PAGE_SIZE - (unsigned long)writer->at % PERF_PAGE_SIZE);
	*span = writer->at;
	writer->at += size / sizeof(u64);
	return size;
}

void perf_put_bytes(struct perf_writer *writer, const void *bytes, size_t size)
{
	const char *from = bytes;
	size_t odd = size % sizeof(u64);

	for (size -= odd; size;) {
		void *span;
		size_t step = take_span(writer, size, &span);

		__builtin_memcpy(span, from, step);
		from += step;
		size -= step;
	}
	if (odd)
		perf_put(writer, perf_padded_word(from, odd));
}

/* What it passes over is old records or zeroes, which the reader could see before. */
size_t perf_put_user(struct perf_writer *writer, u64 address, size_t size)
{
	size_t copied = 0;

	for (size_t done = 0; done < size;) {
		void *span;
		size_t step = take_span(writer, size - done, &span);

		if (PERF_HAS_STACKS && copied == done)
			copied += perf_host_copy_user(span, address + done, step);
		done += step;
	}
	return copied;
}
