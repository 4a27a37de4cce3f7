// SPDX-License-Identifier: MIT
/* A strict reader of rings: whatever a case takes from one is checked for being well formed. */
#include "perf.h"

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static struct ring *map(int fd, const struct perf_event_attr *attr, size_t pages, int protection)
{
	struct ring *ring = malloc(sizeof(*ring));
	unsigned char *base = OK(mmap(NULL, (pages + 1) * PAGE, protection, MAP_SHARED, fd, 0));

	CHECK(ring);
	ring->fd = fd;
	ring->page = (void *)base;
	ring->data = base + PAGE;
	ring->size = pages * PAGE;
	ring->tail = 0;
	ring->writable = protection & PROT_WRITE;
	ring->attr = *attr;

	/* Take the reader's own page faults now, before an event can count them. */
	memset(&ring->record, 0, 2 * PAGE);
	for (size_t i = 0; i <= pages; i++)
		(void)((volatile unsigned char *)base)[i * PAGE];
	if (ring->writable)
		ring->page->data_tail = ring->page->data_tail;
	return ring;
}

struct ring *ring_map(int fd, const struct perf_event_attr *attr, size_t pages)
{
	return map(fd, attr, pages, PROT_READ | PROT_WRITE);
}

struct ring *ring_map_read_only(int fd, const struct perf_event_attr *attr, size_t pages)
{
	return map(fd, attr, pages, PROT_READ);
}

struct ring *ring_open(struct perf_event_attr *attr, size_t pages)
{
	struct perf_event_attr stopped = *attr;
	struct ring *ring;

	stopped.disabled = 1;
	ring = ring_map(open_self(&stopped), attr, pages);
	warm_up();
	if (!attr->disabled)
		enable(ring->fd);
	return ring;
}

void ring_unmap(struct ring *ring)
{
	OK(munmap((void *)ring->page, ring->size + PAGE));
	free(ring);
}

u64 ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static void copy_out(struct ring *ring, size_t size)
{
	size_t start = ring->tail & (ring->size - 1);
	size_t first = size < ring->size - start ? size : ring->size - start;

	memcpy(&ring->record, ring->data + start, first);
	memcpy((char *)&ring->record + first, ring->data, size - first);
}

const void *ring_next(struct ring *ring)
{
	u64 waiting = ring_head(ring) - ring->tail;
	size_t size;

	if (!waiting)
		return NULL;
	CHECK_LE(waiting, ring->size);
	copy_out(ring, sizeof(struct perf_event_header));
	size = ring->record.header.size;
	CHECK_IN(size, sizeof(struct perf_event_header), waiting);
	CHECK_EQ(size % 8, 0);
	copy_out(ring, size);
	ring->tail += size;
	if (ring->writable)
		__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
	return &ring->record;
}

const void *ring_find(struct ring *ring, u32 type)
{
	while (ring_next(ring)) {
		if (ring->record.header.type == type)
			return &ring->record;
	}
	return NULL;
}

long ring_count(struct ring *ring, u32 type)
{
	long count = 0;

	while (ring_find(ring, type))
		count++;
	return count;
}

struct cursor {
	const u64 *at;
	u64 fields;
};

static u64 take(struct cursor *cursor, u64 field)
{
	return cursor->fields & field ? *cursor->at++ : 0;
}

static const void *take_words(struct cursor *cursor, u64 count)
{
	const u64 *words = cursor->at;

	CHECK_LE(count, 8192);
	cursor->at += count;
	return words;
}

static void take_tid(struct cursor *cursor, struct sample *sample)
{
	u64 both = take(cursor, PERF_SAMPLE_TID);

	sample->pid = (u32)both;
	sample->tid = both >> 32;
}

static void take_ids_and_cpu(struct cursor *cursor, struct sample *sample)
{
	u64 cpu_and_padding;

	sample->id = take(cursor, PERF_SAMPLE_ID);
	sample->stream_id = take(cursor, PERF_SAMPLE_STREAM_ID);
	cpu_and_padding = take(cursor, PERF_SAMPLE_CPU);
	CHECK_EQ(cpu_and_padding >> 32, 0);
	sample->cpu = (u32)cpu_and_padding;
}

static const u64 *take_read(struct cursor *cursor, u64 format)
{
	int times = __builtin_popcountl(format & FORMAT_TIMES);
	int per_event = 1 + __builtin_popcountl(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));

	if (format & PERF_FORMAT_GROUP)
		return take_words(cursor, 1 + times + *cursor->at * per_event);
	return take_words(cursor, times + per_event);
}

static void take_raw(struct cursor *cursor, struct sample *sample)
{
	sample->raw_size = (u32)*cursor->at;
	CHECK_EQ((sample->raw_size + 4) % 8, 0);
	sample->raw = (const unsigned char *)take_words(cursor, (sample->raw_size + 4) / 8) + 4;
}

static void take_stack(struct cursor *cursor, struct sample *sample)
{
	sample->stack_size = take(cursor, PERF_SAMPLE_STACK_USER);
	if (!sample->stack_size)
		return;
	sample->stack = take_words(cursor, sample->stack_size / 8);
	sample->stack_used = *cursor->at++;
	CHECK_LE(sample->stack_used, sample->stack_size);
}

struct sample ring_parse_sample(const struct ring *ring)
{
	const struct perf_event_attr *attr = &ring->attr;
	struct cursor cursor = { ring->record.words + 1, attr->sample_type };
	struct sample s = { .misc = ring->record.header.misc };

	s.identifier = take(&cursor, PERF_SAMPLE_IDENTIFIER);
	s.ip = take(&cursor, PERF_SAMPLE_IP);
	take_tid(&cursor, &s);
	s.time = take(&cursor, PERF_SAMPLE_TIME);
	s.addr = take(&cursor, PERF_SAMPLE_ADDR);
	take_ids_and_cpu(&cursor, &s);
	s.period = take(&cursor, PERF_SAMPLE_PERIOD);
	if (cursor.fields & PERF_SAMPLE_READ)
		s.read = take_read(&cursor, attr->read_format);
	s.nr_ips = take(&cursor, PERF_SAMPLE_CALLCHAIN);
	s.ips = take_words(&cursor, s.nr_ips);
	if (cursor.fields & PERF_SAMPLE_RAW)
		take_raw(&cursor, &s);
	s.user_abi = take(&cursor, PERF_SAMPLE_REGS_USER);
	if (s.user_abi)
		s.user_regs = take_words(&cursor, __builtin_popcountl(attr->sample_regs_user));
	take_stack(&cursor, &s);
	s.weight = take(&cursor, PERF_SAMPLE_WEIGHT_TYPE);
	s.data_src = take(&cursor, PERF_SAMPLE_DATA_SRC);
	s.transaction = take(&cursor, PERF_SAMPLE_TRANSACTION);
	s.intr_abi = take(&cursor, PERF_SAMPLE_REGS_INTR);
	if (s.intr_abi)
		s.intr_regs = take_words(&cursor, __builtin_popcountl(attr->sample_regs_intr));
	s.phys_addr = take(&cursor, PERF_SAMPLE_PHYS_ADDR);
	s.data_page_size = take(&cursor, PERF_SAMPLE_DATA_PAGE_SIZE);
	s.code_page_size = take(&cursor, PERF_SAMPLE_CODE_PAGE_SIZE);
	CHECK_EQ(ring->record.header.size, (cursor.at - ring->record.words) * 8);
	return s;
}

struct sample ring_parse_trailer(const struct ring *ring)
{
	u64 fields = ring->attr.sample_type & TRAILER_FIELDS;
	const u64 *end = ring->record.words + ring->record.header.size / 8;
	struct cursor cursor = { end - __builtin_popcountl(fields), fields };
	struct sample s = { .misc = ring->record.header.misc };

	CHECK(cursor.at > ring->record.words);
	take_tid(&cursor, &s);
	s.time = take(&cursor, PERF_SAMPLE_TIME);
	take_ids_and_cpu(&cursor, &s);
	s.identifier = take(&cursor, PERF_SAMPLE_IDENTIFIER);
	return s;
}

bool ring_sample(struct ring *ring, struct sample *sample)
{
	if (!ring_find(ring, PERF_RECORD_SAMPLE))
		return false;
	*sample = ring_parse_sample(ring);
	return true;
}
