// SPDX-License-Identifier: MIT
/*
 * The core and its calls as one translation unit, so that each PERF_HOT entry point becomes one
 * function with one frame, whichever files it passes through. They compile apart just as well.
 */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../attr.c"
#include "../context.c"
#include "../control.c"
#include "../event.c"
#include "../family.c"
#include "../group.c"
#include "../interrupt.c"
#include "../member.c"
#include "../notify.c"
#include "../output.c"
#include "../overflow.c"
#include "../page.c"
#include "../pmu.c"
#include "../read.c"
#include "../record.c"
#include "../ring.c"
#include "../sample.c"
#include "../sched.c"
#include "../sideband.c"
#include "../software.c"
#include "../switch.c"
#include "../task.c"
#include "file.c"
#include "syscall.c"
/* NOLINTEND(bugprone-suspicious-include) */
