/* SPDX-License-Identifier: MIT */
/*
 * Pairs of local sockets, as socketpair(2) makes them. They have no names, so there is no bind,
 * listen or connect. Each socket has a queue of messages that its peer has sent, and a message may
 * carry open files.
 *
 * Locking: sockets_lock guards all sockets and queues. A reader also holds its socket's read_lock,
 *          so that the first message stays while it is copied out.
 * Limits:  253 files in a message; for an ordinary user, RLIMIT_NOFILE files in all queues.
 */
#pragma once

#include "../open_file.h"

#include <tally/iov_iter.h>
#include <tally/wait.h>
#include <uapi/socket.h>

#define MAX_RIGHTS 253

/* Open files on their way. It holds a reference to each. */
struct rights {
	struct list node; /* in its socket's list, or in that of those to be dropped */
	unsigned int count;
	struct file *files[];
};

struct message {
	struct list node;
	struct rights *rights; /* or NULL */
	size_t start, end;     /* the bytes that are still to be read */
	char bytes[];
};

struct socket {
	int type;
	struct file *file;
	struct socket *peer; /* NULL once it is closed */
	struct ucred creator;
	int send_buffer, receive_buffer;

	struct list messages;
	size_t queued; /* what they count against the peer's send_buffer */
	bool read_shut, write_shut;
	int error; /* for the next call */
	struct wait_queue wait;
	struct mutex read_lock;

	/* For the collector in rights.c. */
	struct list rights;	/* those of its messages */
	unsigned int in_flight; /* references from queues */
	unsigned int unexplained;
	struct list flight_node;
};

extern spinlock_t sockets_lock;
extern const struct file_operations socket_ops;

/* socket.c */

/* NULL without memory. */
struct file *socket_alloc(int type, unsigned int flags);
/* Takes *@rights with the first bytes that it sends. @flags are MSG_ flags. */
ssize_t socket_send(struct socket *socket, struct iov_iter *from, struct rights **rights,
		    int flags);
/* May give the caller *@rights. Leaves MSG_TRUNC in *@flags only if a datagram did not fit. */
ssize_t socket_receive(struct socket *socket, struct iov_iter *to, struct rights **rights,
		       int *flags);
/* Under sockets_lock. */
void socket_shut(struct socket *socket, bool reading, bool writing);
void socket_discard_messages(struct socket *socket);

/* rights.c */

/* From the control data of sendmsg(2): NULL if that has no files, or an error pointer. */
struct rights *rights_from_user(const void __user *control, size_t size);
/* Installs as many as the control buffer of recvmsg(2) has room for, and updates @msg. */
void rights_to_user(const struct rights *rights, struct msghdr *msg, int flags);
void rights_free(struct rights *rights);
DEFINE_FREE(rights_free, struct rights *)

/* Under sockets_lock: they enter a queue, leave it for a reader, or leave it unread. */
void rights_enter_flight(struct rights *rights, struct socket *receiver);
void rights_leave_flight(struct rights *rights);
void rights_discard(struct rights *rights);
/* Drops what has been discarded, and the sockets that only keep each other alive. */
void rights_collect(void);
