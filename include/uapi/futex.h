/* SPDX-License-Identifier: MIT */
/* futex(2), and the robust list. */
#pragma once

#define FUTEX_WAIT	       0
#define FUTEX_WAKE	       1
#define FUTEX_REQUEUE	       3
#define FUTEX_CMP_REQUEUE      4
#define FUTEX_WAKE_OP	       5
#define FUTEX_WAIT_BITSET      9
#define FUTEX_WAKE_BITSET      10
#define FUTEX_PRIVATE_FLAG     128
#define FUTEX_CLOCK_REALTIME   256
#define FUTEX_BITSET_MATCH_ANY 0xffffffff

#define FUTEX_OP_SET	     0
#define FUTEX_OP_ADD	     1
#define FUTEX_OP_OR	     2
#define FUTEX_OP_ANDN	     3
#define FUTEX_OP_XOR	     4
#define FUTEX_OP_OPARG_SHIFT 8
#define FUTEX_OP_CMP_GE	     5

#define FUTEX_WAITERS	  0x80000000
#define FUTEX_OWNER_DIED  0x40000000
#define FUTEX_TID_MASK	  0x3fffffff
#define ROBUST_LIST_LIMIT 2048

struct robust_list_head {
	unsigned long list;
	long futex_offset;
	unsigned long list_op_pending;
};
