// SPDX-License-Identifier: MIT
/*
 * Futexes: sleeping on a word of user memory. Sleepers wait in a hash table, under a key that is
 * the same wherever the word is mapped. Priority inheritance is not implemented.
 *
 * Locking: a bucket's mutex covers its sleepers. The word is read under it, so a waker that has
 *          changed the word cannot miss a sleeper. Two buckets are locked in address order.
 */
#include <tally/futex.h>
#include <tally/init.h>
#include <tally/mm.h>
#include <tally/sched.h>
#include <tally/signal.h>
#include <tally/syscall.h>
#include <tally/uaccess.h>
#include <uapi/futex.h>

#define NR_BUCKETS 64

static struct bucket {
	struct mutex lock;
	struct list sleepers;
} __cacheline_aligned buckets[NR_BUCKETS];

struct futex {
	u32 __user *address;
	struct futex_key key;
	struct bucket *bucket;
};

struct sleeper {
	struct list node;   /* empty once it has been woken */
	struct futex futex; /* a requeue changes it */
	u32 bitset;
	struct task *task;
};

static int find_futex(u32 __user *address, bool shared, struct futex *futex)
{
	int error = IS_ALIGNED((unsigned long)address, 4)
			    ? mm_futex_key(address, shared, &futex->key)
			    : -EINVAL;

	if (error)
		return error;
	futex->address = address;
	futex->bucket = &buckets[hash_word(futex->key.object + futex->key.offset, NR_BUCKETS)];
	return 0;
}

static bool sleeps_on(const struct sleeper *sleeper, const struct futex *futex)
{
	return sleeper->futex.key.object == futex->key.object &&
	       sleeper->futex.key.offset == futex->key.offset;
}

/* 0 if the word holds @expected. */
static int compare(const struct futex *futex, u32 expected)
{
	u32 value;

	if (get_user(value, futex->address))
		return -EFAULT;
	return value == expected ? 0 : -EAGAIN;
}

/* Returns whether @sleeper had been woken. */
static bool leave_bucket(struct sleeper *sleeper)
{
	for (;;) {
		struct bucket *bucket = READ_ONCE(sleeper->futex.bucket);

		guard(mutex)(&bucket->lock);
		if (bucket != sleeper->futex.bucket)
			continue;
		if (list_empty(&sleeper->node))
			return true;
		list_del(&sleeper->node);
		return false;
	}
}

enum {
	EXPECTED,
	BITSET,
	IS_SHARED
};

static long futex_wait(const struct resume *wait)
{
	struct sleeper sleeper = { .bitset = wait->words[BITSET], .task = current };
	int error = find_futex(wait->address, wait->words[IS_SHARED], &sleeper.futex);
	bool in_time = true;

	if (error)
		return error;
	scoped_guard(mutex, &sleeper.futex.bucket->lock) {
		error = compare(&sleeper.futex, wait->words[EXPECTED]);
		if (error)
			return error;
		list_add_tail(&sleeper.node, &sleeper.futex.bucket->sleepers);
	}

	for (;;) {
		prepare_to_sleep(TASK_INTERRUPTIBLE);
		if (list_empty(&sleeper.node) || signal_pending() || !in_time)
			break;
		in_time = schedule_until(wait->deadline);
	}
	finish_sleep();

	if (leave_bucket(&sleeper))
		return 0;
	if (!in_time)
		return -ETIMEDOUT;
	current->resume = *wait;
	return wait->deadline == KTIME_NEVER ? -ERESTARTSYS : -ERESTART_RESUME;
}

static int wake_locked(const struct futex *futex, int limit, u32 bitset)
{
	struct sleeper *sleeper;
	int woken = 0;

	list_for_each_safe(sleeper, &futex->bucket->sleepers, node) {
		if (woken < limit && sleeps_on(sleeper, futex) && sleeper->bitset & bitset) {
			list_del_init(&sleeper->node);
			wake_up_task(sleeper->task);
			woken++;
		}
	}
	return woken;
}

static int futex_wake(u32 __user *address, bool shared, int limit, u32 bitset)
{
	struct futex futex;
	int error = find_futex(address, shared, &futex);

	if (error)
		return error;
	guard(mutex)(&futex.bucket->lock);
	return wake_locked(&futex, max(limit, 1), bitset);
}

void futex_wake_one(u32 __user *address)
{
	futex_wake(address, true, 1, FUTEX_BITSET_MATCH_ANY);
}

/* The operations on two futexes get this, with both buckets locked. */
struct pair {
	struct futex first, second;
	int first_limit, second_limit;
	u32 argument;
};

static int requeue(const struct pair *pair)
{
	struct sleeper *sleeper;
	int woken, moved = 0;

	if (pair->first_limit < 0 || pair->second_limit < 0)
		return -EINVAL;
	woken = wake_locked(&pair->first, pair->first_limit, FUTEX_BITSET_MATCH_ANY);

	list_for_each_safe(sleeper, &pair->first.bucket->sleepers, node) {
		if (moved < pair->second_limit && sleeps_on(sleeper, &pair->first)) {
			if (pair->first.bucket != pair->second.bucket)
				list_move_tail(&sleeper->node, &pair->second.bucket->sleepers);
			sleeper->futex = pair->second;
			moved++;
		}
	}
	return woken + moved;
}

static int compare_and_requeue(const struct pair *pair)
{
	return compare(&pair->first, pair->argument) ?: requeue(pair);
}

/* The argument packs an operation, a comparison, and a signed 12-bit operand for each. */
static int operate_and_wake(const struct pair *pair)
{
	u32 operation = pair->argument >> 28, comparison = pair->argument >> 24 & 0xf;
	u32 operand = (s32)(pair->argument << 8) >> 20;
	s32 against = (s32)(pair->argument << 20) >> 20;
	u32 old, found = 0;

	if (operation & FUTEX_OP_OPARG_SHIFT)
		operand = 1U << operand % 32;
	operation &= ~FUTEX_OP_OPARG_SHIFT;
	if (operation > FUTEX_OP_XOR || comparison > FUTEX_OP_CMP_GE)
		return -ENOSYS;

	do {
		const u32 results[] = { operand, found + operand, found | operand, found & ~operand,
					found ^ operand };

		old = found;
		if (cmpxchg_user(pair->second.address, old, results[operation], &found))
			return -EFAULT;
	} while (found != old);

	const s32 was = old;
	const bool holds[] = { (was == against), (was != against), (was < against),
			       (was <= against), (was > against),  (was >= against) };

	return wake_locked(&pair->first, max(pair->first_limit, 1), FUTEX_BITSET_MATCH_ANY) +
	       (holds[comparison] ? wake_locked(&pair->second, max(pair->second_limit, 1),
						FUTEX_BITSET_MATCH_ANY)
				  : 0);
}

static int with_both_locked(const struct pair *pair, int (*operation)(const struct pair *))
{
	struct bucket *low = min(pair->first.bucket, pair->second.bucket);
	struct bucket *high = max(pair->first.bucket, pair->second.bucket);

	guard(mutex)(&low->lock);
	if (low == high)
		return operation(pair);
	guard(mutex)(&high->lock);
	return operation(pair);
}

static long start_wait(u32 __user *address, int op, u32 expected,
		       const struct timespec __user *timeout, u32 bitset)
{
	struct resume wait = {
		futex_wait, KTIME_NEVER, address, { expected, bitset, !(op & FUTEX_PRIVATE_FLAG) }
	};
	int error = timeout ? get_user_timespec(timeout, &wait.deadline) : 0;

	if (error)
		return error;
	if ((op & ~FUTEX_PRIVATE_FLAG) == FUTEX_WAIT)
		wait.deadline = ktime_add(ktime_get(), wait.deadline);
	else if (op & FUTEX_CLOCK_REALTIME)
		wait.deadline = realtime_to_monotonic(wait.deadline);
	return bitset ? futex_wait(&wait) : -EINVAL;
}

SYSCALL(futex, u32 __user *uaddr, int op, u32 val, const struct timespec __user *utime,
	u32 __user *uaddr2, u32 val3)
{
	struct pair pair = { .first_limit = val,
			     .second_limit = (unsigned long)utime,
			     .argument = val3 };
	bool shared = !(op & FUTEX_PRIVATE_FLAG);
	int (*operation)(const struct pair *);
	int error;

	switch (op & ~FUTEX_PRIVATE_FLAG) {
	case FUTEX_WAIT:
		return start_wait(uaddr, op, val, utime, FUTEX_BITSET_MATCH_ANY);
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME:
		return start_wait(uaddr, op, val, utime, val3);
	case FUTEX_WAKE:
		return futex_wake(uaddr, shared, val, FUTEX_BITSET_MATCH_ANY);
	case FUTEX_WAKE_BITSET:
		return val3 ? futex_wake(uaddr, shared, val, val3) : -EINVAL;
	case FUTEX_REQUEUE:
		operation = requeue;
		break;
	case FUTEX_CMP_REQUEUE:
		operation = compare_and_requeue;
		break;
	case FUTEX_WAKE_OP:
		operation = operate_and_wake;
		break;
	default:
		return -ENOSYS;
	}
	error = find_futex(uaddr, shared, &pair.first) ?: find_futex(uaddr2, shared, &pair.second);
	return error ?: with_both_locked(&pair, operation);
}

SYSCALL(set_robust_list, struct robust_list_head __user *head, size_t len)
{
	if (len != sizeof(*head))
		return -EINVAL;
	current->robust_list = head;
	return 0;
}

SYSCALL(get_robust_list, pid_t pid, unsigned long __user *head_ptr, size_t __user *len_ptr)
{
	struct task *task __free(task_put) = task_get_by_tid(pid ?: current->tid);

	if (!task)
		return -ESRCH;
	if (!may_inspect(task))
		return -EPERM;
	if (put_user(sizeof(struct robust_list_head), len_ptr))
		return -EFAULT;
	return put_user((unsigned long)READ_ONCE(task->robust_list), head_ptr);
}

/* Bit 0 of an entry's address marks priority inheritance. */
static void release_robust_futex(unsigned long entry, long offset)
{
	u32 __user *address = (u32 __user *)((entry & ~1UL) + offset);
	u32 value, found;

	if (!IS_ALIGNED((unsigned long)address, 4) || get_user(found, address))
		return;
	do {
		value = found;
		if (value && (value & FUTEX_TID_MASK) != (u32)current->tid)
			return;
		if (value && cmpxchg_user(address, value,
					  (value & FUTEX_WAITERS) | FUTEX_OWNER_DIED, &found))
			return;
	} while (found != value);

	/* A word of 0 was unlocked by a thread that died before it could wake anyone. */
	futex_wake_one(address);
}

void futex_release_robust_list(void)
{
	struct robust_list_head __user *at = current->robust_list;
	struct robust_list_head head;
	unsigned long entry, next;

	current->robust_list = NULL;
	if (copy_from_user(&head, at, sizeof(head)))
		return;

	entry = head.list;
	for (int count = 0; count < ROBUST_LIST_LIMIT && entry != (unsigned long)at;
	     count++, entry = next) {
		if (get_user(next, (unsigned long __user *)(entry & ~1UL)))
			break;
		release_robust_futex(entry, head.futex_offset);
	}
	if (head.list_op_pending)
		release_robust_futex(head.list_op_pending, head.futex_offset);
}

static void futex_init(void)
{
	for (struct bucket *bucket = buckets; bucket < buckets + NR_BUCKETS; bucket++) {
		mutex_init(&bucket->lock);
		list_init(&bucket->sleepers);
	}
}
INITCALL(futex_init);
