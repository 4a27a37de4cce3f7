/* SPDX-License-Identifier: MIT */
/*
 * The ring: the pages shared with user space, and the one way to write a record into them.
 *
 * The kernel keeps its own head and geometry. Of the shared page it reads only data_tail, and no
 * value there can make it write outside the ring.
 *
 * Lifetime: the mappings of one event own the ring (output.c).
 * Locking:  a writer masks interrupts from reserve to publish, and takes ring->lock as well if
 *           several CPUs can write.
 */
#pragma once

#include <perf/pmu.h>

#define PERF_MAX_RECORD_SIZE 65528
#define PERF_TABLE_PAGES     (PERF_PAGE_SIZE / sizeof(void *))

struct perf_ring {
	/* Constant. */
	struct perf_event_mmap_page *page;
	u64 mask; /* the size in bytes less one; 0 without data pages */
	size_t nr_pages;
	u64 watermark;
	bool overwrite, backward;

	bool shared; /* set once, before a second CPU can write */
	bool paused;

	/* The writer's. */
	struct perf_spinlock lock;
	u32 unwoken_samples;
	u64 head;
	s64 until_wakeup; /* in bytes */

	/* Atomic. */
	u64 lost;      /* records dropped since the last LOST record */
	u32 ready;     /* a wake-up that poll has not reported yet */
	u32 wake_owed; /* one that its users have not been given yet */

	/* The outputs that write here. It changes under the mutex too. */
	struct perf_spinlock users_lock;
	struct perf_list users;

	u64 **tables[]; /* of data pages: the host allocates only a page at a time */
};

struct perf_ring *perf_ring_alloc(size_t nr_pages);
void perf_ring_free(struct perf_ring *ring);

PERF_INLINE u64 *perf_ring_page(const struct perf_ring *ring, size_t index)
{
	return ring->tables[index / PERF_TABLE_PAGES][index % PERF_TABLE_PAGES];
}

/* With wake_users(). An exchange, so that it also sees what others did before they asked. */
PERF_INLINE void perf_ring_owe_wakeup(struct perf_ring *ring)
{
	__atomic_exchange_n(&ring->wake_owed, 1, __ATOMIC_RELEASE);
}

/* A record is made of aligned words, so it is written in place however it wraps. */
struct perf_writer {
	struct perf_ring *ring;
	u64 *at;
	size_t next_page; /* unmasked */
};

/* Takes @size bytes at the head, unless the ring is paused or too full. */
PERF_INLINE bool perf_ring_reserve(struct perf_ring *ring, struct perf_writer *writer, size_t size)
{
	u64 mask = ring->mask, start = ring->head, head = start + size;
	u64 room = mask;

	if (perf_likely(!ring->overwrite)) {
		/* With the reader's release: it is done with all that lies before the tail. */
		u64 tail = perf_load_acquire(ring->page->data_tail);

		room &= (perf_unlikely(ring->backward) ? start - tail : tail - start) - 1;
	}
	if (perf_unlikely(size > room || perf_load(ring->paused)))
		return false;
	if (perf_unlikely(ring->backward))
		head = start -= size;
	ring->head = head;
	ring->until_wakeup -= (s64)size;

	start &= mask;
	writer->ring = ring;
	writer->at = (u64 *)((char *)perf_ring_page(ring, start / PERF_PAGE_SIZE) +
			     start % PERF_PAGE_SIZE);
	writer->next_page = (start + PERF_PAGE_SIZE - 1) / PERF_PAGE_SIZE;
	return true;
}

/* Returns whether the watermark has been passed. */
PERF_INLINE bool perf_ring_publish(struct perf_ring *ring)
{
	/* With the reader's acquire: it sees all that lies before the head. */
	perf_store_release(ring->page->data_head, ring->head);
	if (perf_likely(ring->until_wakeup >= 0))
		return false;
	ring->until_wakeup += (s64)ring->watermark;
	return true;
}

/* Moves on to the next page, if the writer is at the end of one. */
PERF_INLINE void perf_writer_settle(struct perf_writer *writer)
{
	if (perf_unlikely(!((unsigned long)writer->at % PERF_PAGE_SIZE)))
		writer->at = perf_ring_page(writer->ring,
					    writer->next_page++ & (writer->ring->nr_pages - 1));
}

PERF_INLINE void perf_put(struct perf_writer *writer, u64 word)
{
	perf_writer_settle(writer);
	*writer->at++ = word;
}

/* Two 32-bit fields as one word of a record. */
PERF_INLINE u64 perf_pair(u32 first, u32 second)
{
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		return (u64)first << 32 | second;
	return (u64)second << 32 | first;
}

PERF_INLINE u64 perf_header(enum perf_event_type type, u32 misc, size_t size)
{
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		return perf_pair(type, misc << 16 | size);
	return perf_pair(type, size << 16 | misc);
}

/* 1 to 7 bytes, and zeroes behind them. */
PERF_INLINE u64 perf_padded_word(const char *bytes, size_t size)
{
	u64 word = 0;
	u32 half;

	if (size == sizeof(half)) {
		__builtin_memcpy(&half, bytes, sizeof(half));
		return perf_pair(half, 0);
	}
	__builtin_memcpy(&word, bytes, size);
	return word;
}

/* Writes @size bytes, and zeroes up to the next whole word. */
void perf_put_bytes(struct perf_writer *writer, const void *bytes, size_t size);

/* The same, and quicker for a few words. */
PERF_INLINE void perf_put_few_bytes(struct perf_writer *writer, const char *bytes, size_t size)
{
	const char *end = bytes + (size & ~(sizeof(u64) - 1));
	u64 word;

	for (; bytes != end; bytes += sizeof(word)) {
		__builtin_memcpy(&word, bytes, sizeof(word));
		perf_put(writer, word);
	}
	if (size % sizeof(u64))
		perf_put(writer, perf_padded_word(bytes, size % sizeof(u64)));
}

/* Passes over @size bytes, whole words. Returns how many it could fill from user memory. */
size_t perf_put_user(struct perf_writer *writer, u64 address, size_t size);
