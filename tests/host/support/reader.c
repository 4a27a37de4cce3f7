// SPDX-License-Identifier: MIT
/* A reader of the metadata page and the ring, who knows only what perf_event_open(2) says. */
#include "test.h"

int try_map(struct perf_event *event, size_t data_pages, bool overwrite)
{
	int error = perf_event_map(event, data_pages, overwrite);

	handle_of(event)->mappings += !error;
	return error;
}

struct perf_event *mapped(struct perf_event *event, size_t data_pages)
{
	require(!try_map(event, data_pages, false));
	return event;
}

void unmap(struct perf_event *event)
{
	handle_of(event)->mappings--;
	perf_event_unmap(event);
}

struct perf_event_mmap_page *page_of(struct perf_event *event)
{
	return perf_event_page(event, 0);
}

/* No interrupt comes in between, so the sequence count has only to be even. */
u64 count_from_page(struct perf_event *event)
{
	const struct perf_event_mmap_page *page = page_of(event);
	int spare = 64 - page->pmc_width;

	require(page->lock % 2 == 0);
	if (!page->index)
		return page->offset;
	return (u64)page->offset + ((s64)(fake_read_from_user(page->index - 1) << spare) >> spare);
}

static u64 word_at(struct perf_event *event, u64 position)
{
	u64 offset = position % page_of(event)->data_size;
	const u64 *words = perf_event_page(event, 1 + offset / PERF_PAGE_SIZE);

	return words[offset % PERF_PAGE_SIZE / sizeof(u64)];
}

const struct record *record_at(struct perf_event *event, u64 position)
{
	static _Thread_local struct record record;
	u64 header = word_at(event, position);

	__builtin_memcpy(&record.header, &header, sizeof(header));
	require(record.header.size && record.header.size % sizeof(u64) == 0);
	for (size_t i = 1; i < record.header.size / sizeof(u64); i++)
		record.words[i - 1] = word_at(event, position + i * sizeof(u64));
	return &record;
}

const struct record *next_record(struct perf_event *event)
{
	struct perf_event_mmap_page *page = page_of(event);
	u64 head = perf_load_acquire(page->data_head), tail = page->data_tail;
	const struct record *record;

	if (head == tail)
		return NULL;
	record = record_at(event, tail);
	require(record->header.size <= head - tail && head - tail < page->data_size);
	perf_store_release(page->data_tail, tail + record->header.size);
	return record;
}

unsigned int drain(struct perf_event *event, enum perf_event_type type)
{
	const struct record *record;
	unsigned int count = 0;

	while ((record = next_record(event)))
		count += record->header.type == type;
	return count;
}

u16 check_record(struct perf_event *event, enum perf_event_type type, const u64 *words,
		 size_t nr_words, const char *file, int line)
{
	const struct record *record = next_record(event);

	if (!record)
		die(file, line, "another record");
	_assert_int_equal(record->header.type, type, file, line);
	_assert_int_equal(record->header.size, (1 + nr_words) * sizeof(u64), file, line);
	for (size_t i = 0; i < nr_words; i++)
		_assert_int_equal(record->words[i], words[i], file, line);
	return record->header.misc;
}
