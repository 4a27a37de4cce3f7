// SPDX-License-Identifier: MIT
/*
 * Reading events. The layout is read(2)'s:
 *
 *	one event:  count [enabled] [running] [id] [lost]
 *	a group:    size  [enabled] [running], then for each event: count [id] [lost]
 *
 * Locking: an event that is not inherited is read in one call on its context, so its count and
 * times are of one instant. A family is read under the mutex.
 */
#include "family.h"
#include "output.h"

struct reading {
	struct perf_event *event;
	u64 *words;
	size_t room;
	long result;
};

PERF_INLINE u64 *put_times(u64 *at, unsigned int format, u64 enabled, u64 running)
{
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		*at++ = enabled;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		*at++ = running;
	return at;
}

PERF_INLINE u64 *put_tags(u64 *at, unsigned int format, const struct perf_event *event)
{
	if (format & PERF_FORMAT_ID)
		*at++ = event->id;
	if (format & PERF_FORMAT_LOST)
		*at++ = perf_lost_records(event);
	return at;
}

/* Sets the result, and says whether there is anything to fill in. */
PERF_INLINE bool begin(struct reading *reading)
{
	const struct perf_event *event = reading->event;
	size_t size = perf_read_size(event->read_format, event->leader->group_size);

	if (perf_unlikely(perf_load(event->first.failed)))
		reading->result = 0;
	else if (perf_unlikely(size > reading->room))
		reading->result = -ENOSPC;
	else
		reading->result = (long)size;
	return reading->result > 0;
}

/* Fills in the values of the first members, or else of what their families have settled. */
PERF_INLINE void fill(const struct reading *reading, bool from_members)
{
	unsigned int format = reading->event->read_format;
	bool group = format & PERF_FORMAT_GROUP;
	struct perf_event *event = group ? reading->event->leader : reading->event;
	u64 *at = put_times(reading->words + 1, format,
			    from_members ? perf_time_enabled(&event->first) : 0,
			    from_members ? perf_time_running(&event->first) : 0);

	if (!group) {
		put_tags(at, format, event);
		reading->words[0] =
			from_members ? perf_member_count(&event->first) : event->settled.count;
		return;
	}
	reading->words[0] = event->group_size;
	for (; event; event = event->sibling) {
		*at = from_members ? perf_member_count(&event->first) : event->settled.count;
		at = put_tags(at + 1, format, event);
	}
}

PERF_INLINE void read_members(struct perf_context *context, void *reading)
{
	(void)context;
	if (begin(reading))
		fill(reading, true);
}

static __attribute__((noinline)) long read_family(struct reading reading)
{
	unsigned int format = reading.event->read_format;
	struct perf_totals totals = { .head = reading.event, .counts = reading.words };

	perf_guard_mutex();
	if (!begin(&reading))
		return reading.result;
	fill(&reading, false);

	if (format & PERF_FORMAT_GROUP) {
		totals.head = reading.event->leader;
		totals.group = true;
		totals.counts += 1 + perf_time_words(format);
		totals.stride = 1 + perf_tag_words(format);
	}
	totals.enabled = totals.head->settled.enabled;
	totals.running = totals.head->settled.running;
	perf_family_read(&totals);
	put_times(reading.words + 1, format, totals.enabled, totals.running);
	return reading.result;
}

long perf_event_read(struct perf_event *event, u64 *words, size_t size)
{
	struct reading reading = { event, words, size, 0 };

	if (event->inherit)
		return read_family(reading);
	perf_context_call(event->first.context, read_members, &reading);
	return reading.result;
}

int perf_event_read_local(struct perf_event *event, struct perf_values *values)
{
	struct perf_member *member = &event->first;

	if (event->inherit)
		return -EOPNOTSUPP;
	if (perf_load(member->context->cpu) != (int)perf_host_cpu())
		return -EINVAL;
	if (event->pinned && !member->running)
		return -EBUSY;

	perf_context_advance(member->context, perf_host_clock());
	values->count = perf_member_count(member);
	values->enabled = perf_time_enabled(member);
	values->running = perf_time_running(member);
	return 0;
}

static unsigned int count_group(const struct perf_member *member)
{
	unsigned int size = 0;

	for (member = member->leader; member; member = member->sibling)
		size++;
	return size;
}

/* In a record, the values are the member's own and not its family's. */
size_t perf_values_size(const struct perf_member *member)
{
	return perf_read_size(member->event->read_format, count_group(member));
}

static void write_words(struct perf_writer *writer, const u64 *words, const u64 *end)
{
	while (words < end)
		perf_put(writer, *words++);
}

/* The clock of the member's context is up to date. */
void perf_write_values(struct perf_writer *writer, struct perf_member *member)
{
	unsigned int format = member->event->read_format;
	bool group = format & PERF_FORMAT_GROUP;
	u64 words[5], *end;

	if (group)
		member = member->leader;
	words[0] = group ? count_group(member) : perf_member_count(member);
	end = put_times(words + 1, format, perf_time_enabled(member), perf_time_running(member));
	write_words(writer, words, group ? end : put_tags(end, format, member->event));

	for (; group && member; member = member->sibling) {
		words[0] = perf_member_count(member);
		write_words(writer, words, put_tags(words + 1, format, member->event));
	}
}
