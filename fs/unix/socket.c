// SPDX-License-Identifier: MIT
/* A socket as a file, and the way of bytes through it. */
#include "unix.h"

#include <tally/slab.h>
#include <tally/uaccess.h>
#include <uapi/termios.h>

#define DEFAULT_BUFFER	 (208 * KiB)
#define STREAM_PIECE	 (16 * KiB)
#define MESSAGE_OVERHEAD 512 /* so that empty messages fill a buffer too */

DEFINE_NAMELESS_SUPER(socket_super, "socket", SOCKFS_MAGIC, MINOR_SOCKET);

spinlock_t sockets_lock;

struct file *socket_alloc(int type, unsigned int flags)
{
	struct socket *socket __free(kfree) = kzalloc(sizeof(*socket));
	struct file *file =
		socket ? file_alloc_nameless(&socket_super, S_IFSOCK | 0777, NULL, O_RDWR | flags)
		       : NULL;

	if (!file)
		return NULL;
	socket->type = type;
	socket->file = file;
	socket->creator = (struct ucred){ current->pid, current->cred.euid, current->cred.egid };
	socket->send_buffer = socket->receive_buffer = DEFAULT_BUFFER;
	list_init(&socket->messages);
	list_init(&socket->rights);
	wait_queue_init(&socket->wait);
	mutex_init(&socket->read_lock);
	file->private = no_free_ptr(socket);
	file->ops = &socket_ops;
	return file;
}

static bool is_nonblocking(const struct socket *socket, int flags)
{
	return (flags & MSG_DONTWAIT) || (socket->file->flags & O_NONBLOCK);
}

/* Under sockets_lock: 0 if a message can go now. */
static int send_state(const struct socket *socket)
{
	if (socket->write_shut || (socket->peer && socket->peer->read_shut))
		return -EPIPE;
	if (!socket->peer)
		return -ECONNREFUSED;
	return socket->peer->queued < (size_t)socket->send_buffer ? 0 : -EAGAIN;
}

static bool send_would_wait(const struct socket *socket)
{
	guard(spinlock)(&sockets_lock);
	return send_state(socket) == -EAGAIN;
}

static int try_enqueue(struct socket *socket, struct message **message, struct rights **rights)
{
	guard(spinlock)(&sockets_lock);
	int err = send_state(socket);

	if (err)
		return err;
	if (*rights)
		rights_enter_flight(*rights, socket->peer);
	(*message)->rights = no_free_ptr(*rights);
	socket->peer->queued += (*message)->end + MESSAGE_OVERHEAD;
	list_add_tail(&no_free_ptr(*message)->node, &socket->peer->messages);
	wake_up(&socket->peer->wait);
	return 0;
}

static int send_message(struct socket *socket, struct iov_iter *from, size_t size,
			struct rights **rights, int flags)
{
	struct message *message __free(kfree) = kmalloc(sizeof(*message) + size);
	int err;

	if (!message)
		return -ENOBUFS;
	*message = (struct message){ .end = size };
	if (copy_from_iter(message->bytes, from, size) < size)
		return -EFAULT;
	while ((err = try_enqueue(socket, &message, rights)) == -EAGAIN &&
	       !is_nonblocking(socket, flags))
		if (wait_event_interruptible(&socket->wait, !send_would_wait(socket)))
			return -ERESTARTSYS;
	return err;
}

ssize_t socket_send(struct socket *socket, struct iov_iter *from, struct rights **rights, int flags)
{
	size_t done = 0, size = from->count;
	int err = 0;

	if (socket->type != SOCK_STREAM) {
		if (size > (size_t)socket->send_buffer)
			return -EMSGSIZE;
		return send_message(socket, from, size, rights, flags) ?: (ssize_t)size;
	}
	while (from->count && !err) {
		size = min(from->count, STREAM_PIECE);
		err = send_message(socket, from, size, rights, flags);
		done += err ? 0 : size;
	}
	return err == -EPIPE && !done && !(flags & MSG_NOSIGNAL) ? broken_pipe()
								 : done_or(done, err);
}

/* The message after @previous, or the first; or NULL. */
static struct message *next_message(struct socket *socket, struct message *previous)
{
	guard(spinlock)(&sockets_lock);
	struct list *node = previous ? previous->node.next : socket->messages.next;

	return node == &socket->messages ? NULL : container_of(node, struct message, node);
}

static void free_message(struct socket *socket, struct message *message)
{
	socket->queued -= message->end + MESSAGE_OVERHEAD;
	list_del(&message->node);
	kfree(message);
	if (socket->peer)
		wake_up(&socket->peer->wait);
}

static void consume(struct socket *socket, struct message *message, size_t size,
		    struct rights **rights)
{
	guard(spinlock)(&sockets_lock);
	if (message->rights) {
		rights_leave_flight(message->rights);
		*rights = no_free_ptr(message->rights);
	}
	message->start += size;
	if (message->start == message->end)
		free_message(socket, message);
}

static ssize_t take_datagram(struct socket *socket, struct iov_iter *to, struct rights **rights,
			     int *flags)
{
	struct message *message = next_message(socket, NULL);
	size_t size = message->end, fits = min(size, to->count);
	size_t result = *flags & MSG_TRUNC ? size : fits;

	if (copy_to_iter(to, message->bytes, fits) < fits)
		return -EFAULT;
	if (!(*flags & MSG_PEEK))
		consume(socket, message, size, rights);
	*flags = fits < size ? *flags | MSG_TRUNC : *flags & ~MSG_TRUNC;
	return (ssize_t)result;
}

/* Stops behind a message with files, so that the reader knows which bytes they came with. */
static ssize_t take_stream(struct socket *socket, struct iov_iter *to, struct rights **rights,
			   int flags)
{
	struct message *message, *peeked = NULL;
	size_t done = 0;

	while (to->count && !*rights && (message = next_message(socket, peeked))) {
		size_t size = min(message->end - message->start, to->count);

		if (copy_to_iter(to, message->bytes + message->start, size) < size)
			return done_or(done, -EFAULT);
		done += size;
		if (flags & MSG_PEEK)
			peeked = message;
		else
			consume(socket, message, size, rights);
	}
	return (ssize_t)done;
}

static ssize_t try_receive(struct socket *socket, struct iov_iter *to, struct rights **rights,
			   int *flags)
{
	guard(mutex)(&socket->read_lock);
	scoped_guard(spinlock, &sockets_lock) {
		if (list_empty(&socket->messages))
			return xchg(&socket->error, 0) ?: (socket->read_shut ? 0 : -EAGAIN);
	}
	if (socket->type == SOCK_STREAM)
		return take_stream(socket, to, rights, *flags);
	return take_datagram(socket, to, rights, flags);
}

static bool receive_would_wait(const struct socket *socket)
{
	return list_empty(&socket->messages) && !READ_ONCE(socket->read_shut);
}

ssize_t socket_receive(struct socket *socket, struct iov_iter *to, struct rights **rights,
		       int *flags)
{
	bool is_stream = socket->type == SOCK_STREAM;
	bool wants_all = is_stream && (*flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
	size_t done = 0;

	if (is_stream)
		*flags &= ~MSG_TRUNC;
	for (;;) {
		ssize_t got = try_receive(socket, to, rights, flags);

		if (got == -EAGAIN && !is_nonblocking(socket, *flags)) {
			got = wait_event_interruptible(&socket->wait, !receive_would_wait(socket));
			if (!got)
				continue;
		}
		if (got <= 0)
			return done_or(done, got);
		done += got;
		if (!wants_all || !to->count || *rights)
			return (ssize_t)done;
	}
}

static ssize_t socket_read(struct file *file, struct iov_iter *to, off_t *pos)
{
	struct rights *unwanted __free(rights_free) = NULL;
	int flags = 0;

	return to->count ? socket_receive(file->private, to, &unwanted, &flags) : 0;
}

static ssize_t socket_write(struct file *file, struct iov_iter *from, off_t *pos)
{
	struct rights *none = NULL;

	return socket_send(file->private, from, &none, 0);
}

static unsigned int socket_poll(struct file *file, struct poll_table *table)
{
	struct socket *socket = file->private;
	unsigned int events = 0;

	poll_wait(table, &socket->wait);
	guard(spinlock)(&sockets_lock);
	if (!receive_would_wait(socket))
		events |= POLL_READABLE;
	if (send_state(socket) != -EAGAIN)
		events |= POLL_WRITABLE | POLLWRBAND;
	if (socket->read_shut)
		events |= POLLRDHUP | (socket->write_shut ? POLLHUP : 0);
	return events | (socket->error ? POLLERR : 0);
}

static int bytes_to_read(const struct socket *socket)
{
	const struct message *message;
	size_t total = 0;

	guard(spinlock)(&sockets_lock);
	list_for_each(message, &socket->messages, node) {
		total += message->end - message->start;
		if (socket->type == SOCK_DGRAM)
			break;
	}
	return (int)total;
}

static long socket_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	return cmd == FIONREAD ? put_user(bytes_to_read(file->private), (int __user *)arg)
			       : -ENOTTY;
}

static void shut_one(struct socket *socket, bool reading, bool writing)
{
	socket->read_shut |= reading;
	socket->write_shut |= writing;
	wake_up(&socket->wait);
}

void socket_shut(struct socket *socket, bool reading, bool writing)
{
	bool connected = socket->type != SOCK_DGRAM;

	shut_one(socket, reading, writing);
	if (socket->peer)
		shut_one(socket->peer, connected && writing, connected && reading);
}

void socket_discard_messages(struct socket *socket)
{
	struct message *message;

	list_for_each_safe(message, &socket->messages, node) {
		if (message->rights)
			rights_discard(message->rights);
		free_message(socket, message);
	}
}

/* This may have been the last reference to a cycle from outside. */
static void socket_close(struct file *file, struct files *files)
{
	file_put(file);
	rights_collect();
}

static void socket_release(struct file *file)
{
	struct socket *socket = file->private, *peer;

	scoped_guard(spinlock, &sockets_lock) {
		peer = socket->peer;
		if (peer && socket->type != SOCK_DGRAM && !list_empty(&socket->messages))
			peer->error = -ECONNRESET;
		if (peer)
			peer->peer = NULL;
		socket_shut(socket, true, true);
		socket_discard_messages(socket);
	}
	kfree(socket);
	rights_collect();
}

const struct file_operations socket_ops = {
	.read_iter = socket_read,
	.write_iter = socket_write,
	.ioctl = socket_ioctl,
	.poll = socket_poll,
	.close = socket_close,
	.release = socket_release,
};
