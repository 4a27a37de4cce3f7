// SPDX-License-Identifier: MIT
/* See ledger.h. */
#include "ledger.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

void write_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(fd);
}

static void read_sites(struct ledger *ledger)
{
	int fd = open("/proc/alloc_sites", O_RDONLY);
	ssize_t size;

	if (fd < 0)
		return;
	size = read(fd, ledger->sites, sizeof(ledger->sites));
	if (size <= 0 || size == sizeof(ledger->sites))
		errx(1, "cannot read all of /proc/alloc_sites");
	close(fd);
}

/* Whatever the reading itself takes, it takes every time. */
struct ledger ledger_now(void)
{
	static char text[4096];
	int fd = open("/proc/slabinfo", O_RDONLY);
	struct ledger ledger = { 0 };
	struct sysinfo info;

	memset(text, 0, sizeof(text));
	if (read(fd, text, 1) != 1) /* the file now has its buffer */
		err(1, "/proc/slabinfo");
	write_setting("/proc/sys/vm/drop_caches", "3");
	if (pread(fd, text, sizeof(text) - 1, 0) <= 0 || sysinfo(&info))
		err(1, "/proc/slabinfo");
	close(fd);
	read_sites(&ledger);

	ledger.pages = (long)((info.totalram - info.freeram) * info.mem_unit) / getpagesize();
	for (char *line = text; (line = strstr(line, "kmalloc-"));) {
		long fields[5]; /* size, active, total, size, per slab */

		line += strlen("kmalloc-");
		for (int i = 0; i < 5; i++)
			fields[i] = strtol(line, &line, 10);
		ledger.objects += fields[1];
		ledger.pages -= fields[2] / fields[4];
	}
	return ledger;
}

void ledger_init(void)
{
	/* Output waits until exit, or whoever reads it would take memory meanwhile. */
	static char output[BUFSIZ];

	if (setvbuf(stdout, output, _IOFBF, sizeof(output)) || mlockall(MCL_CURRENT) ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1))
		err(1, "setting up");
	ledger_now();
}

/* @name ends at its first space. */
static long count_at_site(const struct ledger *ledger, const char *name)
{
	size_t length = strcspn(name, " ") + 1;

	for (const char *line = ledger->sites; *line; line = strchr(line, '\n') + 1)
		if (!strncmp(line, name, length))
			return strtol(line + length, NULL, 10);
	return 0;
}

static void print_grown_sites(const struct ledger *before, const struct ledger *after)
{
	for (const char *line = after->sites; *line; line = strchr(line, '\n') + 1) {
		long more = count_at_site(after, line) - count_at_site(before, line);

		if (more > 0)
			printf("  %ld more from %.*s\n", more, (int)strcspn(line, " "), line);
	}
}

bool ledger_is_back_to(const struct ledger *before)
{
	struct ledger after;

	for (int attempt = 0; attempt < 50; attempt++) {
		after = ledger_now();
		if (after.objects <= before->objects && after.pages <= before->pages)
			return true;
		usleep(attempt * 1000);
	}
	printf("leaked %ld objects and %ld pages\n", after.objects - before->objects,
	       after.pages - before->pages);
	print_grown_sites(before, &after);
	return false;
}
