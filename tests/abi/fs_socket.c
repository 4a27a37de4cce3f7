// SPDX-License-Identifier: MIT
/* Socket pairs, and descriptors that travel through them. */
#include "fs.h"
#include "harness/perf.h"

#include <sys/socket.h>

struct pair {
	int a, b;
};

static struct pair make_pair(int type)
{
	int fds[2];

	OK(socketpair(AF_UNIX, type, 0, fds));
	return (struct pair){ fds[0], fds[1] };
}

struct parcel {
	struct msghdr msg;
	struct iovec part;
	char bytes[16];
	struct cmsghdr header;
	int fds[4];
};

static void parcel_init(struct parcel *parcel, int nr_fds)
{
	*parcel = (struct parcel){
		.msg = { .msg_iov = &parcel->part,
			 .msg_iovlen = 1,
			 .msg_control = &parcel->header,
			 .msg_controllen = CMSG_LEN(nr_fds * sizeof(int)) },
		.part = { parcel->bytes, 1 },
		.header = { CMSG_LEN(nr_fds * sizeof(int)), SOL_SOCKET, SCM_RIGHTS },
	};
}

static ssize_t send_two(int socket, int first, int second)
{
	struct parcel parcel;

	parcel_init(&parcel, 2);
	parcel.fds[0] = first;
	parcel.fds[1] = second;
	return sendmsg(socket, &parcel.msg, 0);
}

TEST(a_stream_socket_joins_writes_and_can_be_half_closed)
{
	struct pair pair = make_pair(SOCK_STREAM);
	char text[8] = {};

	FAILS(recv(pair.b, text, 1, MSG_DONTWAIT), EAGAIN);
	write_text(pair.a, "ab");
	write_text(pair.a, "cd");
	CHECK_EQ(recv(pair.b, text, 3, MSG_PEEK), 3);
	OK(shutdown(pair.a, SHUT_WR));
	CHECK_EQ(events_of(pair.b), POLLIN | POLLOUT | POLLRDHUP);
	CHECK_STR(read_once(pair.b), "abcd");
	CHECK_STR(read_once(pair.b), "");
	FAILS(send(pair.a, "x", 1, MSG_NOSIGNAL), EPIPE);

	write_text(pair.b, "unread");
	close(pair.a);
	FAILS(read(pair.b, text, 1), ECONNRESET);
	CHECK_EQ(events_of(pair.b), POLLIN | POLLOUT | POLLRDHUP | POLLHUP);
	CHECK_KILLED(CHILD(write_text(pair.b, "x")), SIGPIPE);
}

TEST(a_socket_holds_a_fast_writer_back, .on = ICOUNT | SMP)
{
	static char sent[1 << 20], got[1 << 20];
	struct pair pair = make_pair(SOCK_STREAM);
	ssize_t first;
	pid_t writer;

	for (size_t i = 0; i < sizeof(sent); i++)
		sent[i] = (char)(i % 251);
	first = send(pair.a, sent, sizeof(sent), MSG_DONTWAIT);
	CHECK_IN(first, 100000, 300000);
	CHECK_EQ(events_of(pair.a), 0);
	writer = CHILD(OK(write(pair.a, sent + first, sizeof(sent) - first)));
	CHECK_EQ(recv(pair.b, got, sizeof(got), MSG_WAITALL), sizeof(got));
	CHECK(!memcmp(sent, got, sizeof(got)));
	CHECK_EXITS(writer, 0);
}

TEST(datagrams_keep_their_boundaries)
{
	static const int types[] = { SOCK_DGRAM, SOCK_SEQPACKET };

	for (int i = 0; i < 2; i++) {
		struct pair pair = make_pair(types[i]);
		char text[2];

		write_text(pair.a, "long");
		write_text(pair.a, "");
		write_text(pair.a, "end");
		CHECK_EQ(recv(pair.b, text, 2, MSG_TRUNC), 4);
		CHECK_STR(read_once(pair.b), "");
		CHECK_STR(read_once(pair.b), "end");
		close(pair.b);
		FAILS(send(pair.a, "x", 1, MSG_NOSIGNAL), i ? EPIPE : ECONNREFUSED);
	}
}

TEST(a_socket_tells_what_it_is)
{
	struct pair pair = make_pair(SOCK_SEQPACKET | SOCK_CLOEXEC);
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;
	int type;

	OK(getsockopt(pair.a, SOL_SOCKET, SO_PEERCRED, &peer, &size));
	CHECK_EQ(peer.pid, getpid());
	OK(getsockopt(pair.a, SOL_SOCKET, SO_TYPE, &type, &size));
	CHECK(type == SOCK_SEQPACKET && size == sizeof(type));
	CHECK_EQ(fcntl(pair.b, F_GETFD), FD_CLOEXEC);
	FAILS(send(make_file("file", ""), "x", 1, 0), ENOTSOCK);
}

TEST(descriptors_arrive_with_their_bytes)
{
	struct pair pair = make_pair(SOCK_STREAM);
	int first = make_file("first", "one"), second = make_file("second", "two");
	struct parcel parcel;

	FAILS(send_two(pair.a, first, 999), EBADF);
	CHECK_EQ(send_two(pair.a, first, second), 1);
	CHECK_EQ(send_two(pair.a, second, first), 1);
	close(first);
	close(second);

	parcel_init(&parcel, 4);
	parcel.part.iov_len = sizeof(parcel.bytes);
	CHECK_EQ(recvmsg(pair.b, &parcel.msg, MSG_CMSG_CLOEXEC), 1);
	CHECK_EQ(parcel.header.cmsg_len, CMSG_LEN(2 * sizeof(int)));
	CHECK_STR(read_once(parcel.fds[0]), "one");
	CHECK_EQ(fcntl(parcel.fds[1], F_GETFD), FD_CLOEXEC);

	parcel_init(&parcel, 1);
	CHECK_EQ(recvmsg(pair.b, &parcel.msg, 0), 1);
	CHECK_EQ(parcel.msg.msg_flags, MSG_CTRUNC);
	CHECK_STR(read_once(parcel.fds[0]), "two");
}

/* Linux collects in the background, once some other socket has been closed. */
static void check_hangs_up(int pipe_reader)
{
	struct pollfd one = { pipe_reader, POLLIN, 0 };

	close(make_pair(SOCK_STREAM).a);
	CHECK_EQ(poll(&one, 1, 5000), 1);
	CHECK_EQ(one.revents, POLLHUP);
}

TEST(sockets_that_only_hold_each_other_are_freed)
{
	struct pair pair = make_pair(SOCK_DGRAM), outside = make_pair(SOCK_DGRAM);
	int witness[2];

	OK(pipe(witness));
	OK(send_two(pair.a, pair.a, witness[1]));
	OK(send_two(pair.b, pair.b, pair.a));
	OK(send_two(outside.a, pair.a, STDERR_FILENO));
	close(witness[1]);
	close(pair.a);
	close(pair.b);
	CHECK_EQ(events_of(witness[0]), 0);
	close(outside.b);
	check_hangs_up(witness[0]);
}

TEST(a_long_chain_of_sockets_is_freed_without_recursion)
{
	int witness[2], held;

	OK(pipe(witness));
	held = witness[1];
	for (int i = 0; i < 400; i++) {
		struct pair pair = make_pair(SOCK_DGRAM);

		OK(send_two(pair.a, held, held));
		close(held);
		close(pair.a);
		held = pair.b;
	}
	CHECK_EQ(events_of(witness[0]), 0);
	close(held);
	check_hangs_up(witness[0]);
}

/* Kernel instructions that it takes to free @count sockets which hold themselves. */
static long cost_of_freeing(int count)
{
	struct pair holder = make_pair(SOCK_STREAM);
	int witness[2], counter;

	OK(pipe(witness));
	for (int i = 0; i < count; i++) {
		struct pair pair = make_pair(SOCK_STREAM);

		OK(send_two(pair.a, pair.b, witness[1]));
		OK(send_two(holder.a, pair.b, pair.b));
		close(pair.a);
		close(pair.b);
	}
	close(witness[1]);
	counter = open_self(HARDWARE(INSTRUCTIONS));
	close(holder.b);
	check_hangs_up(witness[0]);
	return read_count(counter);
}

TEST(sockets_that_hold_themselves_are_freed_in_linear_time)
{
	CHECK_LT(cost_of_freeing(200), 5 * cost_of_freeing(50));
}
