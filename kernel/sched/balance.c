// SPDX-License-Identifier: MIT
/* Spreads tasks over the CPUs. Other queues' lengths are read without their locks, as hints. */
#include "sched.h"

static unsigned int load_of(unsigned int cpu)
{
	return READ_ONCE(run_queues[cpu].nr_runnable);
}

/* The least busy CPU that @task may use; of equals, the one that it used last. */
unsigned int choose_cpu(const struct task *task)
{
	unsigned int best = task->cpu;
	unsigned int least = may_run_on(task, best) ? load_of(best) : UINT_MAX;

	for_each_bit(cpu, least ? READ_ONCE(task->affinity) & ~BIT(best) : 0) {
		unsigned int load = load_of(cpu);

		if (load < least) {
			least = load;
			best = cpu;
		}
	}
	return best;
}

/* Moves one waiting task, if @from has two more than @to. */
static bool even_out(unsigned int from, unsigned int to)
{
	struct run_queue *queue = &run_queues[from];
	struct task *task;

	if (load_of(from) < load_of(to) + 2)
		return false;

	spin_lock(&queue->lock);
	list_for_each(task, &queue->waiting, run_node) {
		if (may_run_on(task, to)) {
			dequeue(queue, task);
			move_task(queue, task, to);
			return true;
		}
	}
	spin_unlock(&queue->lock);
	return false;
}

/* This CPU is about to sleep. */
void pull_task(void)
{
	for_each_cpu(cpu) {
		if (even_out(cpu, cpu_id()))
			return;
	}
}

/* At each tick, since idle CPUs have none. */
void push_task(void)
{
	for_each_cpu(cpu) {
		if (even_out(cpu_id(), cpu))
			return;
	}
}
