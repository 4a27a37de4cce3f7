// SPDX-License-Identifier: MIT
/*
 * ring: a reader that handles records that wrap, and records that were lost.
 *
 * A child's page faults are sampled, every one, into a ring of a single page, which is far too
 * small. The kernel never waits for the reader: it drops what does not fit, and says how much in a
 * LOST record ahead of the next record that does. So samples and losses add up to the count.
 */
#include "sample.h"

#include <poll.h>
#include <string.h>

#define BURSTS		 20
#define PAGES_IN_A_BURST 250

union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint64_t id, count;
	} lost;
	char bytes[UINT16_MAX];
};

struct totals {
	uint64_t samples, wrapped, lost;
};

/* Head and tail run freely. Only an index into the data is masked. */
static void copy_from_ring(const struct perf_event_mmap_page *ring, uint64_t from, void *to,
			   size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;
	size_t start = from & (ring->data_size - 1);
	size_t first = size < ring->data_size - start ? size : ring->data_size - start;

	memcpy(to, data + start, first);
	memcpy((char *)to + first, data, size - first);
}

static void drain(struct perf_event_mmap_page *ring, struct totals *totals)
{
	/* Acquire: the records before this head are complete. */
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	static union record record;

	for (uint64_t tail = ring->data_tail; tail != head; tail += record.header.size) {
		copy_from_ring(ring, tail, &record, sizeof(record.header));
		copy_from_ring(ring, tail, &record, record.header.size);
		totals->wrapped += tail % ring->data_size + record.header.size > ring->data_size;
		if (record.header.type == PERF_RECORD_SAMPLE)
			totals->samples++;
		else if (record.header.type == PERF_RECORD_LOST)
			totals->lost += record.lost.count;
	}
	/* Release: we have finished reading, and the kernel may reuse the room. */
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

static void fault_in_bursts(void)
{
	size_t size = PAGES_IN_A_BURST * (size_t)getpagesize();

	for (int i = 0; i < BURSTS; i++) {
		char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				    -1, 0);

		if (memory == MAP_FAILED)
			err(1, "mmap");
		for (size_t at = 0; at < size; at += getpagesize())
			memory[at] = 1;
		munmap(memory, size);
		usleep(1000);
	}
}

static pid_t fork_stopped_child(void)
{
	pid_t child = fork();

	if (!child) {
		raise(SIGSTOP);
		fault_in_bursts();
		_exit(0);
	}
	if (child < 0 || waitpid(child, NULL, WUNTRACED) != child)
		err(1, "starting the child");
	return child;
}

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR,
		.read_format = PERF_FORMAT_LOST,
		.exclude_kernel = 1,
	};
	pid_t child = fork_stopped_child();
	struct pollfd event = { .fd = open_event(&attr, child, -1), .events = POLLIN };
	struct perf_event_mmap_page *ring = map_event(event.fd, 1);
	struct totals totals = { 0 };
	struct {
		uint64_t faults, lost;
	} final;

	kill(child, SIGCONT);
	/* POLLIN comes when the ring is half full, and POLLHUP when the child has gone. */
	while (!(event.revents & POLLHUP)) {
		if (poll(&event, 1, -1) < 0)
			err(1, "poll");
		usleep(500); /* a slow reader */
		drain(ring, &totals);
	}

	/* Losses that no later record followed have no LOST record, but read(2) knows them all. */
	if (read(event.fd, &final, sizeof(final)) != sizeof(final))
		err(1, "read");
	printf("%lu faults = %lu samples + %lu lost\n", final.faults, totals.samples, final.lost);
	printf("%lu records wrapped; LOST records told of %lu losses\n", totals.wrapped,
	       totals.lost);
	return totals.samples + final.lost != final.faults;
}
