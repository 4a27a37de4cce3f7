/* SPDX-License-Identifier: MIT */
/* Macros for assembly files. */
#pragma once

/* clang-format off */
#ifdef __ASSEMBLER__
.macro function name
	.global	\name
	.type	\name, %function
	.balign	4
\name:
.endm

.macro end name
	.size	\name, . - \name
.endm

/* Relative to the PC, so physical while the MMU is off. */
.macro address register, symbol
	adrp	\register, \symbol
	add	\register, \register, :lo12:\symbol
.endm
#endif
    /* clang-format on */
