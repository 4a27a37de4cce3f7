// SPDX-License-Identifier: MIT
/* Carries the program's streams while it runs, and reaps whatever ends, as init must. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent.h"
#include "channel.h"

/* The next frame is taken only when the program has had this one, which holds the host back. */
static struct frame input;
static size_t input_done;

static void close_stream(int *fd)
{
	close(*fd);
	*fd = -1;
}

static void take_input(struct program *program)
{
	channel_receive(&input);
	input_done = 0;
	if (input.size == 0)
		close_stream(&program->in);
}

static void give_input(struct program *program)
{
	ssize_t n = write(program->in, input.payload + input_done, input.size - input_done);

	if (n >= 0)
		input_done += n;
	else if (errno == EPIPE)
		close_stream(&program->in);
}

static void forward_output(enum frame_type type, int *fd)
{
	if (channel_forward(type, *fd) == 0)
		close_stream(fd);
}

/* Sleeps until a stream is ready or a child has ended. */
static void relay_once(struct program *program)
{
	bool have_input = input_done < input.size;
	struct pollfd fds[] = {
		{ .fd = program->out, .events = POLLIN },
		{ .fd = program->err, .events = POLLIN },
		{ .fd = have_input ? program->in : -1, .events = POLLOUT },
		{ .fd = !have_input && program->in >= 0 ? channel_fd : -1, .events = POLLIN },
		{ .fd = sampler_fd, .events = POLLIN },
	};
	sigset_t no_signals;

	sigemptyset(&no_signals);
	if (ppoll(fds, sizeof(fds) / sizeof(fds[0]), NULL, &no_signals) < 0)
		return;
	if (fds[0].revents)
		forward_output(FRAME_STDOUT, &program->out);
	if (fds[1].revents)
		forward_output(FRAME_STDERR, &program->err);
	if (fds[2].revents)
		give_input(program);
	if (fds[3].revents)
		take_input(program);
	if (fds[4].revents)
		sampler_drain();
	if (fds[4].revents & POLLHUP)
		sampler_fd = -1;
}

static bool reap(pid_t program, int *status)
{
	pid_t pid;

	while ((pid = waitpid(-1, status, WNOHANG)) > 0)
		if (pid == program)
			return true;
	return false;
}

static void interrupt_poll(int signal)
{
	(void)signal;
}

int relay_until_exit(struct program *program)
{
	sigset_t child_ended;
	int status;

	/* Blocked except inside ppoll(), so that an exit cannot slip in before the sleep. */
	sigemptyset(&child_ended);
	sigaddset(&child_ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_ended, NULL);
	signal(SIGCHLD, interrupt_poll);
	signal(SIGPIPE, SIG_IGN);
	if (program->in >= 0)
		fcntl(program->in, F_SETFL, O_NONBLOCK);

	while (!reap(program->pid, &status))
		relay_once(program);

	do
		kill(-1, SIGKILL);
	while (wait(NULL) > 0);
	while (channel_forward(FRAME_STDOUT, program->out) > 0)
		continue;
	while (channel_forward(FRAME_STDERR, program->err) > 0)
		continue;
	return status;
}
