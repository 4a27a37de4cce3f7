/* SPDX-License-Identifier: MIT */
/* capget(2) and capset(2), and the capabilities that something here asks for. */
#pragma once

#include <uapi/types.h>

#define _LINUX_CAPABILITY_VERSION_1 0x19980330
#define _LINUX_CAPABILITY_VERSION_2 0x20071026
#define _LINUX_CAPABILITY_VERSION_3 0x20080522

struct __user_cap_header_struct {
	__u32 version;
	int pid;
};

struct __user_cap_data_struct {
	__u32 effective;
	__u32 permitted;
	__u32 inheritable;
};

#define CAP_CHOWN	    0
#define CAP_DAC_OVERRIDE    1
#define CAP_DAC_READ_SEARCH 2
#define CAP_FOWNER	    3
#define CAP_FSETID	    4
#define CAP_KILL	    5
#define CAP_SETGID	    6
#define CAP_SETUID	    7
#define CAP_SETPCAP	    8
#define CAP_LINUX_IMMUTABLE 9
#define CAP_IPC_LOCK	    14
#define CAP_SYS_RAWIO	    17
#define CAP_SYS_CHROOT	    18
#define CAP_SYS_PTRACE	    19
#define CAP_SYS_ADMIN	    21
#define CAP_SYS_BOOT	    22
#define CAP_SYS_NICE	    23
#define CAP_SYS_RESOURCE    24
#define CAP_SYS_TIME	    25
#define CAP_MKNOD	    27
#define CAP_MAC_OVERRIDE    32
#define CAP_SYSLOG	    34
#define CAP_PERFMON	    38
#define CAP_BPF		    39
#define CAP_LAST_CAP	    40
