// SPDX-License-Identifier: MIT
/* Something to watch: 77 calls, each with one store to `watched` and one write(2). */
#include <fcntl.h>
#include <unistd.h>

volatile long watched;

static __attribute__((noinline)) int store(int fd, int value)
{
	watched = value;
	return write(fd, "1234567", value % 7) < 0;
}

int main(void)
{
	int fd = open("/dev/null", O_WRONLY), failed = 0;

	for (int i = 0; i < 77; i++)
		failed |= store(fd, i);
	return failed;
}
