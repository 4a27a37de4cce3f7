/* SPDX-License-Identifier: MIT */
/* The values of perf_event_attr's bp_type and bp_len. */
#pragma once

#define HW_BREAKPOINT_R	 1
#define HW_BREAKPOINT_W	 2
#define HW_BREAKPOINT_RW 3
#define HW_BREAKPOINT_X	 4

#define HW_BREAKPOINT_LEN_1 1
#define HW_BREAKPOINT_LEN_8 8
