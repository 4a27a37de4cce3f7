// SPDX-License-Identifier: MIT
/*
 * Where an event's records go: its own ring, which its mappings keep alive, or another event's.
 *
 * Every member finds the ring through one pointer, so one store redirects a whole family.
 *
 * Locking: the mutex.
 */
#include "output.h"

static u8 wanted_records(const struct perf_event_attr *attr)
{
	u8 wants = 0;

	if (attr->mmap || attr->mmap2)
		wants |= PERF_WANTS_CODE_MAPS;
	if (attr->mmap_data)
		wants |= PERF_WANTS_DATA_MAPS;
	if (attr->comm)
		wants |= PERF_WANTS_COMM;
	if (attr->task || wants)
		wants |= PERF_WANTS_TASK;
	if (attr->context_switch)
		wants |= PERF_WANTS_SWITCH;
	return wants;
}

static void start_sampling(struct perf_output *output)
{
	struct perf_event_attr *attr = &output->attr;

	/* A clock's rate is known, so its frequency is just a period. */
	if (attr->freq && output->event->pmu == &perf_clock_pmu) {
		attr->sample_period = perf_max(PERF_NSEC_PER_SEC / attr->sample_freq, 1);
		attr->freq = 0;
	}
	output->samples_every_hit = !attr->freq && (attr->sample_type & PERF_SAMPLE_PERIOD);
	perf_pace_restart(&output->first_pace, attr->freq ? 1 : attr->sample_period);
	output->event->first.pace = &output->first_pace;
}

/* @attr is NULL for an event that turns out to need an output after its open. */
PERF_APART int perf_output_create(struct perf_event *event, const struct perf_event_attr *attr)
{
	struct perf_output *output = perf_host_alloc(sizeof(*output));

	if (!output)
		return -ENOMEM;
	output->event = event;
	perf_list_init(&output->followers);
	perf_list_init(&output->follower_node);
	if (attr) {
		output->attr = *attr;
		output->wants = wanted_records(attr);
		output->wakeup_samples = attr->watermark ? 0 : attr->wakeup_events;
		if (!attr->sample_max_stack)
			output->attr.sample_max_stack = perf_load(perf_settings.max_stack);
		if (attr->sample_period)
			start_sampling(output);
	} else {
		output->hung_up = event->id && perf_list_empty(&event->members);
	}
	perf_lay_out_records(output);
	perf_store_release(event->output, output);
	return 0;
}

struct perf_event_attr *perf_event_attr(const struct perf_event *event)
{
	struct perf_output *output = perf_load_acquire(event->output);

	return output ? &output->attr : NULL;
}

static void run_deferred(void *unused)
{
	(void)unused;
	perf_run_deferred();
}

/* Waits for the records and the notifications that are under way on any CPU. */
static void wait_for_writers(void)
{
	perf_call_cpus(run_deferred, NULL);
}

/* A child's last READ record is written wherever it exits. */
static bool writes_from_any_cpu(const struct perf_output *output)
{
	const struct perf_event *event = output->event;

	return event->inherit && (event->cpu == PERF_ANY_CPU || output->attr.inherit_stat);
}

static void set_user(struct perf_ring *ring, struct perf_output *output, bool is_user)
{
	perf_guard_irqs();
	perf_host_spin_lock(&ring->users_lock);
	if (is_user)
		perf_list_append(&ring->users, &output->user_node);
	else
		perf_list_remove(&output->user_node);
	perf_host_spin_unlock(&ring->users_lock);
}

/* Follows a change of output->own or output->redirect. wait_for_writers() comes next. */
static void choose_ring(struct perf_output *output)
{
	struct perf_ring *ring = output->redirect ? output->redirect : output->own;

	if (ring && !ring->shared && writes_from_any_cpu(output)) {
		perf_store(ring->shared, true);
		if (!perf_list_empty(&ring->users))
			wait_for_writers();
	}
	if (output->ring)
		set_user(output->ring, output, false);
	if (ring)
		set_user(ring, output, true);
	perf_store_release(output->ring, ring);
}

static bool writes_backward(const struct perf_event *event)
{
	return event->output && event->output->attr.write_backward;
}

/* These rules leave most rings with one CPU that writes at a time. */
PERF_APART int perf_output_prepare_redirect(struct perf_event *event, struct perf_event *target)
{
	if (target == event)
		return perf_invalid("output: it is the event itself");
	if (target->cpu != event->cpu)
		return perf_invalid("output: it is bound to another CPU");
	if (event->cpu == PERF_ANY_CPU && target->tid != event->tid)
		return perf_invalid("output: it watches another task");
	if (perf_clock_of(target) != perf_clock_of(event))
		return perf_invalid("output: it uses another clock");
	if (writes_backward(target) != writes_backward(event))
		return perf_invalid("output: it is written in the other direction");
	if (!target->output && perf_output_create(target, NULL))
		return -ENOMEM;
	return event->output ? 0 : perf_output_create(event, NULL);
}

/* If @target has no ring yet, this takes effect when it is mapped. */
PERF_APART void perf_output_redirect(struct perf_event *event, const struct perf_event *target)
{
	struct perf_output *output = event->output;

	perf_list_remove(&output->follower_node);
	perf_list_init(&output->follower_node);
	output->redirect = target ? target->output->ring : NULL;
	if (target && !output->redirect)
		perf_list_append(&target->output->followers, &output->follower_node);
	choose_ring(output);
}

/* The followers go to the ring of @target: the one they waited for, or none. */
static void release_followers(struct perf_output *output, const struct perf_event *target)
{
	struct perf_output *follower;

	perf_for_each_safe(follower, &output->followers, follower_node)
		perf_output_redirect(follower->event, target);
}

int perf_event_set_output(struct perf_event *event, struct perf_event *target)
{
	int error;

	perf_guard_mutex();
	if (target && !(target->output && target->output->ring))
		return perf_invalid("output: it is not mapped");
	error = target ? perf_output_prepare_redirect(event, target) : 0;
	if (!error && event->output) {
		perf_output_redirect(event, target);
		wait_for_writers();
	}
	return error;
}

int perf_event_pause_output(struct perf_event *event, bool pause)
{
	struct perf_ring *ring;

	perf_guard_mutex();
	ring = event->output ? event->output->ring : NULL;
	if (!ring || !ring->nr_pages)
		return perf_invalid("PAUSE_OUTPUT: there is no ring");
	perf_store(ring->paused, pause);
	if (pause)
		wait_for_writers();
	return 0;
}

/* Its members have all stopped. */
PERF_APART void perf_output_close(struct perf_output *output)
{
	release_followers(output, NULL);
	perf_output_redirect(output->event, NULL);
	wait_for_writers();
}

static void add_page(struct perf_context *context, void *argument)
{
	struct perf_output *output = argument;

	perf_list_append(&context->pages, &output->page_node);
	perf_member_count(&output->event->first);
	perf_context_reshape(context);
}

static void remove_page(struct perf_context *context, void *argument)
{
	const struct perf_output *output = argument;

	perf_list_remove(&output->page_node);
	perf_context_reshape(context);
}

static int create_ring(struct perf_output *output, size_t data_pages, bool overwrite)
{
	const struct perf_event_attr *attr = &output->attr;
	struct perf_ring *ring = perf_ring_alloc(data_pages);
	u64 size = data_pages * PERF_PAGE_SIZE;

	if (!ring)
		return -ENOMEM;
	ring->overwrite = overwrite;
	ring->backward = attr->write_backward;
	ring->watermark = size / 2;
	if (attr->watermark && attr->wakeup_watermark)
		ring->watermark = perf_min(attr->wakeup_watermark, size);
	ring->until_wakeup = (s64)ring->watermark;

	output->own = ring;
	perf_page_init(output);
	perf_context_call_far(output->event->first.context, add_page, output);
	choose_ring(output);
	release_followers(output, output->event);
	return 0;
}

int perf_event_map(struct perf_event *event, size_t data_pages, bool overwrite)
{
	int error = 0;

	if (data_pages & (data_pages - 1))
		return perf_invalid("mmap: the length is not 1 + 2^n pages");
	if (data_pages > PERF_MAX_RING_PAGES)
		return perf_refuse(-ENOMEM, "mmap: the ring is too large");

	perf_guard_mutex();
	if (!event->output && perf_output_create(event, NULL))
		return -ENOMEM;
	if (!event->output->own)
		error = create_ring(event->output, data_pages, overwrite);
	else if (event->output->own->nr_pages != data_pages)
		error = perf_invalid("mmap: it is mapped already, with another length");
	if (!error)
		event->output->nr_mappings++;
	return error;
}

void perf_event_unmap(struct perf_event *event)
{
	struct perf_output *output = event->output, *user;
	struct perf_ring *ring;

	perf_guard_mutex();
	if (--output->nr_mappings)
		return;
	perf_context_call_far(event->first.context, remove_page, output);
	ring = output->own;
	output->own = NULL;

	perf_for_each_safe(user, &ring->users, user_node) {
		user->redirect = NULL;
		choose_ring(user);
		if (PERF_HAS_WAKEUPS)
			perf_host_wake(user->event);
	}
	wait_for_writers();
	perf_ring_free(ring);
}

void *perf_event_page(const struct perf_event *event, size_t index)
{
	const struct perf_ring *ring = event->output->own;

	if (index > ring->nr_pages)
		return NULL;
	return index ? (void *)perf_ring_page(ring, index - 1) : ring->page;
}
