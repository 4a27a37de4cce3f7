// SPDX-License-Identifier: MIT
/*
 * The life of a context, and the way into one that is not running here.
 *
 * A task has a context only while it has members, so that the hooks of all other tasks cost next
 * to nothing. The first open gives it one, and the last member to leave takes it away.
 */
#include "family.h"
#include "output.h"

struct perf_cpu perf_cpus[PERF_MAX_CPUS];
unsigned int perf_nr_cpus;
unsigned long perf_nr_cpu_events, perf_nr_switch_watchers;
unsigned long perf_nr_listeners[PERF_COUNT_SW_MAX];

struct perf_settings perf_settings = {
	.max_sample_rate = 100000,
	.max_cpu_percent = 25,
	.max_stack = PERF_MAX_STACK_DEPTH,
};

/* Contexts that wait for a call to every CPU before they are freed. Under the mutex. */
static struct perf_list graveyard = { &graveyard, &graveyard };

PERF_INLINE void call_cpu(unsigned int cpu, void (*function)(void *), void *argument)
{
	unsigned long flags = perf_host_irq_save();
	bool here = PERF_MAX_CPUS == 1 || cpu == perf_host_cpu();

	if (here)
		function(argument);
	perf_host_irq_restore(flags);
	if (PERF_MAX_CPUS > 1 && !here)
		perf_host_call(cpu, function, argument);
}

void perf_call_cpus(void (*function)(void *), void *argument)
{
	for (unsigned int cpu = 0; cpu < perf_nr_cpus; cpu++)
		call_cpu(cpu, function, argument);
}

struct call {
	struct perf_context *context;
	perf_call_t *function;
	void *argument;
	bool done;
};

static void call_if_running(void *argument)
{
	struct call *call = argument;

	if (!perf_context_is_here(call->context))
		return;
	call->function(call->context, call->argument);
	call->done = true;
}

/* Returns the CPU that runs the context, or makes the call. */
static int call_if_resting(struct call *call)
{
	struct perf_context *context = call->context;
	int cpu;

	perf_guard_irqs();
	perf_host_spin_lock(&context->lock);
	cpu = perf_load_acquire(context->cpu); /* with the release in perf_context_leave() */
	if (cpu == PERF_NO_CPU) {
		call->function(context, call->argument);
		call->done = true;
	}
	perf_host_spin_unlock(&context->lock);
	return cpu;
}

PERF_APART void perf_context_call_far(struct perf_context *context, perf_call_t *function,
				      void *argument)
{
	struct call call = { context, function, argument, false };

	/* The context may have moved on by the time that the call arrives. */
	while (!call.done) {
		int cpu = call_if_resting(&call);

		if (cpu != PERF_NO_CPU)
			call_cpu(cpu, call_if_running, &call);
	}
}

static void init_context(struct perf_context *context, int cpu)
{
	perf_host_spin_init(&context->lock, PERF_LOCK_CONTEXT);
	context->cpu = cpu;
	perf_list_init(&context->groups);
	perf_list_init(&context->pages);
	for (int queue = PERF_QUEUE_PINNED; queue < PERF_NR_QUEUES; queue++)
		perf_list_init(perf_queue(context, queue));
	for (int i = 0; i < PERF_NR_OCCURRENCES; i++)
		perf_list_init(&context->listeners[i]);
}

void perf_init(unsigned int nr_cpus)
{
	perf_nr_cpus = nr_cpus;
	for (unsigned int id = 0; id < nr_cpus; id++) {
		struct perf_cpu *cpu = &perf_cpus[id];

		cpu->id = (int)id;
		cpu->deadline = PERF_NEVER;
		cpu->epoch = PERF_MAX_CPUS + id;
		init_context(&cpu->context, cpu->id);
		cpu->context.epoch = cpu->epoch;
		cpu->context.refs = 1;
	}
	perf_pmu_register(&perf_occurrence_pmu);
	perf_pmu_register(&perf_clock_pmu);
	perf_pmu_register(&perf_dummy_pmu);
}

/* Gives @task an empty context, and the caller a reference to it. */
PERF_APART struct perf_context *perf_context_alloc(struct perf_task *task)
{
	struct perf_context *context = perf_host_alloc(sizeof(*context));

	if (!context)
		return NULL;
	init_context(context, PERF_NO_CPU);
	context->task = task;
	context->refs = 1;
	/* With perf_task_exit(): it sees the context, or perf_context_get() sees that it exited. */
	__atomic_store_n(&task->context, context, __ATOMIC_SEQ_CST);
	return context;
}

static void enter_if_current(void *task)
{
	struct perf_cpu *cpu = perf_this_cpu();

	if (perf_host_current() == task && !cpu->task_context)
		perf_context_enter(cpu, task, perf_host_clock());
}

/* A task that is running has passed its switch, so its new context has to be brought to it. */
static PERF_APART void catch_up(struct perf_task *task)
{
	if (task == perf_host_current()) {
		perf_guard_irqs();
		enter_if_current(task);
	} else {
		perf_call_cpus(enter_if_current, task);
	}
}

struct pin {
	struct perf_task *task;
	bool held;
};

static void pin_if_unmoved(struct perf_context *context, void *argument)
{
	struct pin *pin = argument;

	pin->held = context->task == pin->task;
	if (pin->held)
		context->twins = NULL;
}

/* The context of @task, or NULL. It stays with that task until perf_context_reshape(). */
struct perf_context *perf_context_pin(struct perf_task *task)
{
	struct pin pin = { task, false };

	for (;;) {
		struct perf_context *context = perf_load(task->context);

		if (!context || !context->clan)
			return context;
		perf_context_call(context, pin_if_unmoved, &pin);
		if (pin.held)
			return context;
	}
}

/*
 * Finds or makes the context for an open, pinned and with a reference. If *@context is set, the
 * caller owes it a perf_context_reshape() and a perf_context_put(), even after an error.
 */
int perf_context_get(struct perf_task *task, int cpu, struct perf_context **context)
{
	*context = task ? perf_context_pin(task) : &perf_cpus[cpu].context;
	if (*context) {
		(*context)->refs++;
	} else {
		*context = perf_context_alloc(task);
		if (!*context)
			return -ENOMEM;
		catch_up(task);
	}
	if (task && __atomic_load_n(&task->exited, __ATOMIC_SEQ_CST))
		return perf_refuse(-ESRCH, "pid: the task has exited");
	return 0;
}

static PERF_APART void part_from_task(struct perf_context *context)
{
	if (context->clan)
		perf_clan_leave(context);
	context->was_seen = context->cpu == PERF_NO_CPU;
	perf_store(context->task->context, NULL);
	context->task = NULL;
	if (context->cpu != PERF_NO_CPU)
		perf_context_leave(perf_this_cpu(), context->stamp);
}

void perf_context_reshape(struct perf_context *context)
{
	if (context->clan)
		context->twins = !context->nr_personal && perf_list_empty(&context->pages)
					 ? context->clan
					 : NULL;
	perf_context_commit(context);
	if (context->cpu != PERF_NO_CPU && perf_this_cpu()->user_access)
		perf_update_user_access(perf_this_cpu()); /* its last reader may have left */
	if (context->task && perf_list_empty(&context->groups))
		part_from_task(context);
}

void perf_context_put(struct perf_context *context)
{
	if (--context->refs)
		return;
	if (context->was_seen)
		perf_list_append(&graveyard, &context->clan_node);
	else
		perf_host_free(context);
}

static void do_nothing(void *unused)
{
	(void)unused;
}

static PERF_SLOW void empty_graveyard(void)
{
	struct perf_context *context;

	perf_call_cpus(do_nothing, NULL);
	perf_for_each_safe(context, &graveyard, clan_node)
		perf_host_free(context);
	perf_list_init(&graveyard);
}

/* However many contexts died under the mutex, they share one round of calls. */
void perf_mutex_guard_end(const int *unused)
{
	(void)unused;
	if (!perf_list_empty(&graveyard))
		empty_graveyard();
	perf_host_unlock();
}
