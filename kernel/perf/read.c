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

/* The size of the read; or 0 or an error, and then there is nothing to fill in. */
PERF_INLINE long size_up(const struct perf_event *event, size_t room)
{
	if (perf_unlikely(perf_load(event->first.failed)))
		return 0;
	return perf_likely(event->read_size <= room) ? event->read_size : -ENOSPC;
}

/* For the owner of the context of an event that is not inherited. */
PERF_INLINE long read_members(struct perf_event *event, u64 *words, size_t room)
{
	unsigned int format = event->read_format;
	struct perf_member *first = &event->first;
	long size = size_up(event, room);
	u64 *at;

	if (size <= 0)
		return size;
	if (!(format & PERF_FORMAT_GROUP)) {
		words[0] = perf_member_count(first);
		at = put_times(words + 1, format, perf_time_enabled(first),
			       perf_time_running(first));
		put_tags(at, format, event);
		return size;
	}

	event = event->leader;
	first = &event->first;
	perf_group_count(first);
	words[0] = event->group_size;
	at = put_times(words + 1, format, perf_time_enabled(first), perf_time_running(first));
	for (; event; event = event->sibling) {
		*at = event->first.count;
		at = put_tags(at + 1, format, event);
	}
	return size;
}

static void read_for_caller(struct perf_context *context, void *argument)
{
	struct reading *reading = argument;

	(void)context;
	reading->result = read_members(reading->event, reading->words, reading->room);
}

static PERF_APART long read_far(struct perf_event *event, u64 *words, size_t room)
{
	struct reading reading = { event, words, room, 0 };

	perf_context_call_far(event->first.context, read_for_caller, &reading);
	return reading.result;
}

static PERF_APART PERF_HOT long read_family(struct perf_event *event, u64 *words, size_t room)
{
	unsigned int format = event->read_format;
	u64 *after_times = words + 1 + perf_time_words(format);
	struct perf_totals totals = { .head = event, .counts = words };
	long size;

	perf_guard_mutex();
	size = size_up(event, room);
	if (size <= 0)
		return size;

	if (format & PERF_FORMAT_GROUP) {
		totals = (struct perf_totals){
			event->leader, true, after_times, 1 + perf_tag_words(format), 0, 0
		};
		words[0] = event->leader->group_size;
		for (event = event->leader; event; event = event->sibling) {
			*after_times = event->settled.count;
			after_times = put_tags(after_times + 1, format, event);
		}
	} else {
		words[0] = event->settled.count;
		put_tags(after_times, format, event);
	}
	perf_family_read(&totals);
	put_times(words + 1, format, totals.head->settled.enabled + totals.enabled,
		  totals.head->settled.running + totals.running);
	return size;
}

long perf_event_read(struct perf_event *event, u64 *words, size_t size)
{
	if (!event->inherit) {
		perf_guard_irqs();
		if (perf_context_is_here(event->first.context))
			return read_members(event, words, size);
	}
	return event->inherit ? read_family(event, words, size) : read_far(event, words, size);
}

int perf_event_read_local(struct perf_event *event, struct perf_values *values)
{
	struct perf_member *member = &event->first;

	if (event->inherit)
		return -EOPNOTSUPP;
	if (!perf_context_is_here(member->context))
		return -EINVAL;
	if (event->pinned && !member->running)
		return -EBUSY;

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
PERF_APART void perf_write_values(struct perf_writer *writer, struct perf_member *member)
{
	unsigned int format = member->event->read_format;
	bool group = format & PERF_FORMAT_GROUP;
	u64 words[5], *end;

	if (group) {
		member = member->leader;
		perf_group_count(member);
	}
	words[0] = group ? count_group(member) : perf_member_count(member);
	end = put_times(words + 1, format, perf_time_enabled(member), perf_time_running(member));
	write_words(writer, words, group ? end : put_tags(end, format, member->event));

	for (; group && member; member = member->sibling) {
		words[0] = member->count;
		write_words(writer, words, put_tags(words + 1, format, member->event));
	}
}
