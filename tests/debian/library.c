// SPDX-License-Identifier: MIT
/* The part of the workload that is a shared library in the dynamic build. */
#include "workload.h"

void in_library(long rounds)
{
	spin(rounds);
}
