// SPDX-License-Identifier: MIT
/*
 * Passing open files through sockets.
 *
 * A socket can be sent too, even into its own queue, so reference counts alone would leak cycles.
 * The collector suspects a socket if the queues of sockets in flight explain all its references,
 * and clears it if one of them is not a suspect. What remains has its queue emptied. Files are
 * dropped from a list, one caller at a time, so a long chain of sockets does not recurse.
 */
#include "unix.h"

#include <tally/slab.h>
#include <tally/uaccess.h>

#define MAX_CONTROL_SIZE (20 * KiB)

/* Under sockets_lock. */
static DEFINE_LIST(sockets_in_flight);
static DEFINE_LIST(discarded);
static unsigned long nr_in_flight;
static bool collecting;

void rights_free(struct rights *rights)
{
	while (rights->count)
		file_put(rights->files[--rights->count]);
	kfree(rights);
}

static int add_rights(struct rights *rights, const int __user *fds, size_t count)
{
	if (count > MAX_RIGHTS - rights->count)
		return -EINVAL;
	for (size_t i = 0; i < count; i++) {
		int fd;

		if (get_user(fd, fds + i))
			return -EFAULT;
		rights->files[rights->count] = fget(fd);
		if (!rights->files[rights->count])
			return -EBADF;
		rights->count++;
	}
	return 0;
}

static int parse_control(struct rights *rights, const char __user *control, size_t size)
{
	struct cmsghdr header;
	int err = 0;

	for (size_t at = 0; !err && at + sizeof(header) <= size; at += ALIGN(header.cmsg_len, 8)) {
		if (copy_from_user(&header, control + at, sizeof(header)))
			return -EFAULT;
		if (header.cmsg_len < sizeof(header) || header.cmsg_len > size - at)
			return -EINVAL;
		if (header.cmsg_level != SOL_SOCKET)
			continue;
		if (header.cmsg_type != SCM_RIGHTS)
			return -EINVAL;
		err = add_rights(rights, (const int __user *)(control + at + sizeof(header)),
				 (header.cmsg_len - sizeof(header)) / sizeof(int));
	}
	return err;
}

struct rights *rights_from_user(const void __user *control, size_t size)
{
	size_t room = min(size / sizeof(int), (size_t)MAX_RIGHTS);

	if (!size || size > MAX_CONTROL_SIZE)
		return size ? ERR_PTR(-ENOBUFS) : NULL;

	struct rights *rights __free(rights_free) =
		kzalloc(sizeof(*rights) + room * sizeof(struct file *));
	int err = rights ? parse_control(rights, control, size) : -ENOMEM;

	if (err || !rights->count)
		return ERR_PTR(err);
	if (READ_ONCE(nr_in_flight) > rlimit(RLIMIT_NOFILE) && !capable(CAP_SYS_RESOURCE))
		return ERR_PTR(-ETOOMANYREFS);
	return no_free_ptr(rights);
}

static bool install_right(struct file *file, int __user *place, int flags)
{
	int fd = fd_reserve(flags & MSG_CMSG_CLOEXEC ? O_CLOEXEC : 0);

	if (fd < 0)
		return false;
	if (put_user(fd, place)) {
		fd_unreserve(fd);
		return false;
	}
	fd_install(fd, file_get(file));
	return true;
}

void rights_to_user(const struct rights *rights, struct msghdr *msg, int flags)
{
	struct cmsghdr __user *control = (__force void __user *)msg->msg_control;
	struct cmsghdr header = { sizeof(header), SOL_SOCKET, SCM_RIGHTS };
	unsigned int done = 0;

	while (rights && done < rights->count &&
	       header.cmsg_len + sizeof(int) <= msg->msg_controllen &&
	       install_right(rights->files[done], (int __user *)(control + 1) + done, flags)) {
		header.cmsg_len += sizeof(int);
		done++;
	}
	if (rights && done < rights->count)
		msg->msg_flags |= MSG_CTRUNC;
	if (done && !copy_to_user(control, &header, sizeof(header)))
		msg->msg_controllen = min(ALIGN(header.cmsg_len, 8), msg->msg_controllen);
	else
		msg->msg_controllen = 0;
}

static void for_each_socket_in(const struct rights *rights, void (*visit)(struct socket *))
{
	for (unsigned int i = 0; i < rights->count; i++)
		if (rights->files[i]->ops == &socket_ops)
			visit(rights->files[i]->private);
}

static void take_off(struct socket *socket)
{
	if (!socket->in_flight++)
		list_add_tail(&socket->flight_node, &sockets_in_flight);
}

static void land(struct socket *socket)
{
	if (!--socket->in_flight)
		list_del(&socket->flight_node);
}

void rights_enter_flight(struct rights *rights, struct socket *receiver)
{
	list_add_tail(&rights->node, &receiver->rights);
	nr_in_flight += rights->count;
	for_each_socket_in(rights, take_off);
}

void rights_leave_flight(struct rights *rights)
{
	list_del(&rights->node);
	nr_in_flight -= rights->count;
	for_each_socket_in(rights, land);
}

void rights_discard(struct rights *rights)
{
	rights_leave_flight(rights);
	list_add_tail(&rights->node, &discarded);
}

static void for_each_queued_socket(const struct socket *holder, void (*visit)(struct socket *))
{
	const struct rights *rights;

	list_for_each(rights, &holder->rights, node)
		for_each_socket_in(rights, visit);
}

static void explain_one_reference(struct socket *socket)
{
	socket->unexplained--;
}

/* At the tail, it has its own queue looked through before the walk ends. */
static void clear_of_suspicion(struct socket *socket)
{
	if (!socket->unexplained) {
		socket->unexplained = 1;
		list_move_tail(&socket->flight_node, &sockets_in_flight);
	}
}

static void empty_unreachable_sockets(void)
{
	struct list unreachable = LIST_INIT(unreachable);
	struct socket *socket;

	list_for_each(socket, &sockets_in_flight, flight_node)
		socket->unexplained = READ_ONCE(socket->file->refs);
	list_for_each(socket, &sockets_in_flight, flight_node)
		for_each_queued_socket(socket, explain_one_reference);
	list_for_each(socket, &sockets_in_flight, flight_node)
		if (socket->unexplained)
			for_each_queued_socket(socket, clear_of_suspicion);
	list_for_each_safe(socket, &sockets_in_flight, flight_node)
		if (!socket->unexplained)
			list_move_tail(&socket->flight_node, &unreachable);

	/* Emptying one queue lands other sockets, which takes them off either list. */
	while (!list_empty(&unreachable)) {
		socket = list_first(&unreachable, struct socket, flight_node);
		list_move_tail(&socket->flight_node, &sockets_in_flight);
		socket_discard_messages(socket);
	}
}

/* Ends the collection if there is nothing. */
static struct rights *next_to_drop(void)
{
	struct rights *rights;

	guard(spinlock)(&sockets_lock);
	if (list_empty(&discarded))
		empty_unreachable_sockets();
	collecting = !list_empty(&discarded);
	if (!collecting)
		return NULL;
	rights = list_first(&discarded, struct rights, node);
	list_del(&rights->node);
	return rights;
}

void rights_collect(void)
{
	scoped_guard(spinlock, &sockets_lock) {
		if (collecting)
			return;
		collecting = true;
	}
	for (struct rights *rights; (rights = next_to_drop()); cond_resched())
		rights_free(rights);
}
