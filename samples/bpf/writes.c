// SPDX-License-Identifier: MIT
/*
 * BPF output through libbpf: load writes.bpf.o, let a child write on each CPU in turn, and print
 * the records that the program sent.
 *
 *	writes OBJECT
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "writes.h"

#define RING_PAGES 8
#define TIMEOUT_MS 30000
#define NR_WORDS   6

static const char *const words[NR_WORDS] = { "one", "two", "three", "four", "five", "six" };

/* Each CPU has its own ring, so records arrive out of order. They are filed by sequence. */
static struct write_record received[NR_WORDS];
static int nr_received;

static void on_record(void *context, int cpu, void *data, __u32 size)
{
	struct write_record record;

	if (size < sizeof(record))
		errx(1, "a record of %u bytes is too short", size);
	memcpy(&record, data, sizeof(record)); /* RAW data is aligned to 4 bytes only */
	if (record.sequence >= NR_WORDS)
		errx(1, "more records than writes");
	received[record.sequence] = record;
	nr_received++;
}

static void move_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_setaffinity");
}

static void write_words(void)
{
	int fd = open("/dev/null", O_WRONLY);

	for (int i = 0; i < NR_WORDS; i++) {
		move_to_cpu(i % libbpf_num_possible_cpus());
		if (write(fd, words[i], strlen(words[i])) < 0)
			err(1, "write");
	}
}

/* Returns a child that has stopped itself, and writes once it is continued. */
static pid_t start_writer(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		raise(SIGSTOP);
		write_words();
		_exit(0);
	}
	waitpid(pid, NULL, WUNTRACED);
	return pid;
}

static struct bpf_object *load_and_attach(const char *path, __u32 target_pid)
{
	struct bpf_object *object = bpf_object__open(path);

	if (!object)
		err(1, "%s", path);
	if (bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata"), &target_pid,
				       sizeof(target_pid)))
		err(1, "set target_pid");
	if (bpf_object__load(object))
		err(1, "load");
	if (!bpf_program__attach(bpf_object__find_program_by_name(object, "on_write")))
		err(1, "attach");
	return object;
}

int main(int argc, char **argv)
{
	struct perf_buffer *rings;
	struct bpf_object *object;
	pid_t writer;

	if (argc != 2)
		errx(2, "usage: writes OBJECT");

	writer = start_writer();
	object = load_and_attach(argv[1], writer);
	rings = perf_buffer__new(bpf_object__find_map_fd_by_name(object, "records"), RING_PAGES,
				 on_record, NULL, NULL, NULL);
	if (!rings)
		err(1, "perf_buffer__new");

	kill(writer, SIGCONT);
	while (nr_received < NR_WORDS) {
		int ready = perf_buffer__poll(rings, TIMEOUT_MS);

		if (ready <= 0 && ready != -EINTR)
			errx(1, "only %d of %d records arrived", nr_received, NR_WORDS);
	}
	waitpid(writer, NULL, 0);

	for (const struct write_record *r = received; r < received + NR_WORDS; r++)
		printf("%llu %s: write(%u, \"%s\", %u), %llu in all\n", r->sequence, r->comm, r->fd,
		       r->text, r->length, r->total);
	return 0;
}
