// SPDX-License-Identifier: MIT
/* A second user of tally.h: another object file of a program, or a shared library. */
#include <tally.h>

void in_library(void);

void in_library(void)
{
	TALLY_BEGIN("library");
	__asm__ volatile("nop\n nop\n nop");
	TALLY_END();
}
