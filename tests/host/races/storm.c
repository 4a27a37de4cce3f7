// SPDX-License-Identifier: MIT
/*
 * Every CPU does anything to any task and any event. Through it all, a witness that every task has
 * inherited must count each of their faults.
 */
#include "races.h"

#define QUICK_OPERATIONS 4000 /* for each CPU */
#define NR_SLOTS	 8

/* Tasks that wait for a CPU. Whoever empties a slot may run its task. */
static struct task *waiting[NR_SLOTS];
static struct task *recent[NR_SLOTS]; /* to open events on, wherever they are by now */

/* Descriptors. As in a kernel, the last reference closes the event. */
static struct file {
	struct perf_event *event;
	unsigned int refs; /* 0: free; OPENING; or one for the descriptor and one for each call */
	bool installed, mapping;
} files[NR_SLOTS];

#define OPENING (~0U)

static struct task *stand_ins[NR_CPUS]; /* each runs while a task of its CPU sleeps */
static struct perf_event *witness;
static u64 nr_faults;

static struct file *get_file(void)
{
	struct file *file = &files[random_below(NR_SLOTS)];
	unsigned int refs = perf_load(file->refs);

	if (refs && refs != OPENING &&
	    __atomic_compare_exchange_n(&file->refs, &refs, refs + 1, false, __ATOMIC_ACQUIRE,
					__ATOMIC_RELAXED))
		return file;
	return NULL;
}

static void put_file(struct file *file)
{
	struct perf_event *event = file ? file->event : NULL;

	if (file && !__atomic_sub_fetch(&file->refs, 1, __ATOMIC_ACQ_REL))
		close_event(event);
}

static struct perf_event_attr random_attr(void)
{
	const struct perf_event_attr kinds[] = {
		*INSTRUCTIONS(.config1 = one_in(4) ? FAKE_ASK_ACCESS : 0),
		*INSTRUCTIONS(.sample_period = 300 * US),
		*INSTRUCTIONS(.pinned = one_in(4)),
		*HARDWARE(CPU_CYCLES, .freq = 1, .sample_freq = 1000),
		*FAULTS(.sample_period = one_in(2)),
		*SOFTWARE(TASK_CLOCK, .sample_period = one_in(2) ? MS : 0),
		*SOFTWARE(CONTEXT_SWITCHES, .sample_period = one_in(2)),
		*SOFTWARE(DUMMY, .task = 1, .context_switch = 1, .inherit_stat = one_in(2)),
	};
	struct perf_event_attr attr = kinds[random_below(COUNT_OF(kinds))];

	attr.inherit = !one_in(4);
	attr.remove_on_exec = one_in(8);
	attr.enable_on_exec = !attr.remove_on_exec && one_in(8);
	attr.wakeup_events = attr.sample_period && one_in(2);
	attr.read_format = one_in(2) ? PERF_FORMAT_GROUP | PERF_FORMAT_LOST : 0;
	attr.sample_type = PERF_SAMPLE_TID | (one_in(2) ? PERF_SAMPLE_READ : 0);
	return attr;
}

static void open_something(void)
{
	struct file *file = &files[random_below(NR_SLOTS)], *leader;
	struct task *task = perf_load_acquire(recent[random_below(NR_SLOTS)]);
	struct perf_event_attr attr = random_attr();
	struct perf_request request = request_for(&attr, NULL);
	unsigned int refs = 0;

	if (!__atomic_compare_exchange_n(&file->refs, &refs, OPENING, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return;
	leader = one_in(2) ? get_file() : NULL;
	request.leader = leader ? leader->event : NULL;
	if (task && one_in(2))
		request.task = &task->perf;
	if (one_in(4))
		request.cpu = (int)random_below(NR_CPUS);
	if (request.cpu != PERF_ANY_CPU && one_in(2))
		request.task = NULL;

	refs = !try_open(request, &file->event);
	perf_store_release(file->refs, refs);
	perf_store_release(file->installed, refs);
	put_file(leader);
}

static void map_or_unmap(struct file *file)
{
	if (__atomic_exchange_n(&file->mapping, true, __ATOMIC_ACQUIRE))
		return;
	if (handle_of(file->event)->mappings) {
		drain(file->event, PERF_RECORD_SAMPLE);
		unmap(file->event);
	} else {
		mapped(file->event, 1);
	}
	perf_store_release(file->mapping, false);
}

static void use_event(struct file *file, struct file *target)
{
	struct perf_event *event = file->event;
	u64 words[3 + 2 * NR_SLOTS * 2];

	switch (random_below(12)) {
	case 0:
		if (__atomic_exchange_n(&file->installed, false, __ATOMIC_ACQ_REL))
			__atomic_sub_fetch(&file->refs, 1, __ATOMIC_RELAXED);
		break;
	case 1:
		perf_event_enable(event, one_in(2));
		break;
	case 2:
		perf_event_disable(event, one_in(2));
		break;
	case 3:
		perf_event_reset(event, one_in(2));
		break;
	case 4:
		perf_event_refresh(event, 1);
		break;
	case 5:
		perf_event_set_period(event, 50000);
		break;
	case 6:
		perf_event_set_output(event, target ? target->event : NULL);
		break;
	case 7:
		perf_event_pause_output(event, one_in(4));
		break;
	case 8:
		map_or_unmap(file);
		break;
	case 9:
		perf_event_poll(event);
		break;
	default:
		require(perf_event_read(event, words, sizeof(words)) >= 0);
	}
}

static void call_on_event(void)
{
	struct file *file = get_file(), *target = get_file();

	if (file)
		use_event(file, target);
	put_file(file);
	put_file(target);
}

/* Leaves @task in a slot, and returns what was there. */
static struct task *trade_with_slot(struct task *task)
{
	return __atomic_exchange_n(&waiting[random_below(NR_SLOTS)], task, __ATOMIC_ACQ_REL);
}

/* A task that finds no slot exits. */
static void make_wait(struct task *task)
{
	task = trade_with_slot(task);
	if (task) {
		struct task *present = switch_to(task);

		exit_task();
		switch_to(present);
	}
}

static void switch_tasks(void)
{
	struct task *next = trade_with_slot(NULL);

	if (next)
		make_wait(preempt_for(next));
}

static void fork_a_task(void)
{
	struct task *child = one_in(2) ? fork_thread() : fork_process();

	perf_store_release(recent[random_below(NR_SLOTS)], child);
	make_wait(child);
}

static void work(void)
{
	execute(random_below(MS));
	fault(0);
	__atomic_fetch_add(&nr_faults, 1, __ATOMIC_RELAXED);
}

static void exec_or_read(void)
{
	u64 at_least = perf_load(nr_faults);

	if (one_in(2))
		perf_task_exec(false);
	else
		require(count_of(witness) >= at_least);
}

/* While this task sleeps in the core another runs here, which may take its context away. */
static void sleep_sometimes(void)
{
	if (host.parallel && one_in(4))
		switch_to(switch_to(stand_ins[this_cpu->id]));
}

static void storm(void)
{
	static void (*const operations[])(void) = {
		work,		work,	       work,	      switch_tasks,
		switch_tasks,	switch_tasks,  fork_a_task,   exec_or_read,
		open_something, call_on_event, call_on_event, call_on_event,
	};

	for (unsigned long left = scaled(QUICK_OPERATIONS); left; left--)
		operations[random_below(COUNT_OF(operations))]();
}

TEST(storm_of_random_calls_loses_no_count, .little = 0x8)
{
	struct task *children[NR_CPUS];

	perf_settings.user_access = PERF_ACCESS_ASKED;
	witness = watch(FAULTS(.inherit = 1));
	for (int id = 0; id < NR_CPUS; id++) {
		children[id] = fork_process();
		stand_ins[id] = fork_process();
	}
	for (int id = 0; id < NR_CPUS; id++) {
		on_cpu(id);
		switch_to(children[id]);
	}
	host.before_sleep = sleep_sometimes;
	in_parallel(storm);
	assert_equal(count_of(witness), nr_faults);
}
