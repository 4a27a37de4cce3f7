// SPDX-License-Identifier: MIT
/* See mm.h. */
#include "mm.h"

static sigjmp_buf recovery;
static const void *expected_address;

static void recover(int signal, siginfo_t *info, void *context)
{
	CHECK_EQ(info->si_addr, expected_address);
	siglongjmp(recovery, signal << 8 | info->si_code);
}

static int try(void *address, int prot)
{
	int outcome;

	expected_address = address;
	handle_signal(SIGSEGV, recover, 0);
	handle_signal(SIGBUS, recover, 0);
	outcome = sigsetjmp(recovery, 1);
	if (!outcome && prot == PROT_READ)
		(void)*(volatile char *)address;
	else if (!outcome && prot == PROT_WRITE)
		*(volatile char *)address = 'w';
	else if (!outcome)
		((void (*)(void))address)();
	signal(SIGSEGV, SIG_DFL);
	signal(SIGBUS, SIG_DFL);
	return outcome;
}

int try_read(const void *address)
{
	return try((void *)address, PROT_READ);
}

int try_write(void *address)
{
	return try(address, PROT_WRITE);
}

int try_call(void *address)
{
	return try(address, PROT_EXEC);
}

char *map_pages(long pages, int prot, int flags)
{
	char *room = OK(mmap(NULL, (pages + 2) * PAGE, PROT_NONE, PRIVATE, -1, 0));

	OK(munmap(room, (pages + 2) * PAGE));
	return OK(mmap(room + PAGE, pages * PAGE, prot, flags | MAP_FIXED, -1, 0));
}

int file_of_pages(const char *name, long pages)
{
	int fd = OK(open(name, O_RDWR | O_CREAT | O_TRUNC, 0644));
	char page[PAGE];

	for (long i = 0; i < pages; i++)
		CHECK_EQ(write(fd, memset(page, (int)('a' + i), PAGE), PAGE), PAGE);
	return fd;
}

int count_areas(const void *start, long size)
{
	char *maps = read_file("/proc/self/maps");
	int count = 0;

	for (char *line = maps; *line; line = strchr(line, '\n') + 1) {
		uintptr_t from = strtoul(line, &line, 16), to = strtoul(line + 1, &line, 16);

		count += from < (uintptr_t)start + size && to > (uintptr_t)start;
	}
	free(maps);
	return count;
}

long status_kb(const char *name)
{
	char *status = read_file("/proc/self/status");
	const char *field = strstr(status, name);
	long value;

	CHECK(field);
	value = strtol(field + strlen(name) + 1, NULL, 10);
	free(status);
	return value;
}

void set_limit(int resource, long value)
{
	struct rlimit limit;

	OK(getrlimit(resource, &limit));
	limit.rlim_cur = value;
	OK(setrlimit(resource, &limit));
}
