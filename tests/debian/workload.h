/* SPDX-License-Identifier: MIT */
/* A program whose profile is known: 50% in heavy(), 30% in light() and 20% in in_library(). */
#pragma once

/* Runs 50 instructions in each round, in the calling function. */
static inline __attribute__((always_inline)) void spin(long rounds)
{
	__asm__ volatile("1: .rept 48; nop; .endr; subs %0, %0, #1; b.ne 1b"
			 : "+r"(rounds)
			 :
			 : "cc");
}

void in_library(long rounds);
