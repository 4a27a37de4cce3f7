// SPDX-License-Identifier: MIT
/* sleep SECONDS. One case of "perf test" looks for the mappings of a dynamic sleep(1). */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	return argc != 2 || usleep((useconds_t)(strtod(argv[1], NULL) * 1e6));
}
