/* SPDX-License-Identifier: MIT */
/* Signals: numbers, actions and the information that comes with them. */
#pragma once

#include <uapi/types.h>

#define SIGHUP	  1
#define SIGINT	  2
#define SIGQUIT	  3
#define SIGILL	  4
#define SIGTRAP	  5
#define SIGABRT	  6
#define SIGBUS	  7
#define SIGFPE	  8
#define SIGKILL	  9
#define SIGUSR1	  10
#define SIGSEGV	  11
#define SIGUSR2	  12
#define SIGPIPE	  13
#define SIGALRM	  14
#define SIGTERM	  15
#define SIGCHLD	  17
#define SIGCONT	  18
#define SIGSTOP	  19
#define SIGTSTP	  20
#define SIGTTIN	  21
#define SIGTTOU	  22
#define SIGURG	  23
#define SIGXCPU	  24
#define SIGXFSZ	  25
#define SIGVTALRM 26
#define SIGPROF	  27
#define SIGWINCH  28
#define SIGIO	  29
#define SIGSYS	  31
#define SIGRTMIN  32
#define NSIG	  64

#define SIG_DFL 0UL
#define SIG_IGN 1UL

#define SIG_BLOCK   0
#define SIG_UNBLOCK 1
#define SIG_SETMASK 2

#define SA_NOCLDSTOP 0x00000001
#define SA_NOCLDWAIT 0x00000002
#define SA_SIGINFO   0x00000004
#define SA_RESTORER  0x04000000
#define SA_ONSTACK   0x08000000
#define SA_RESTART   0x10000000
#define SA_NODEFER   0x40000000
#define SA_RESETHAND 0x80000000

#define SS_ONSTACK    1
#define SS_DISABLE    2
#define SS_AUTODISARM (1U << 31)
#define MINSIGSTKSZ   5120

/* Values of si_code: who sent it, or a reason that belongs to one signal. */
#define SI_USER	  0
#define SI_KERNEL 0x80
#define SI_QUEUE  (-1)
#define SI_TIMER  (-2)
#define SI_SIGIO  (-5)
#define SI_TKILL  (-6)

#define ILL_ILLOPC	     1
#define FPE_FLTUNK	     14
#define SEGV_MAPERR	     1
#define SEGV_ACCERR	     2
#define BUS_ADRALN	     1
#define BUS_ADRERR	     2
#define BUS_OBJERR	     3
#define TRAP_BRKPT	     1
#define TRAP_TRACE	     2
#define TRAP_HWBKPT	     4
#define TRAP_PERF	     6
#define TRAP_PERF_FLAG_ASYNC 1

#define CLD_EXITED    1
#define CLD_KILLED    2
#define CLD_TRAPPED   4
#define CLD_STOPPED   5
#define CLD_CONTINUED 6

#define POLL_IN	 1
#define POLL_OUT 2
#define POLL_MSG 3
#define POLL_ERR 4
#define POLL_PRI 5
#define POLL_HUP 6

#define SIGEV_SIGNAL	0
#define SIGEV_NONE	1
#define SIGEV_THREAD	2
#define SIGEV_THREAD_ID 4

typedef __u64 sigset_t;

struct sigaction {
	unsigned long sa_handler;
	unsigned long sa_flags;
	unsigned long sa_restorer;
	sigset_t sa_mask;
};

struct sigaltstack {
	unsigned long ss_sp;
	int ss_flags;
	int ss_padding;
	unsigned long ss_size;
};

/*
 * The first 48 of siginfo_t's 128 bytes; the rest is zero. No byte is implicit padding, and all
 * variants are as long, so that an initialiser leaves nothing undefined.
 */
struct siginfo {
	int si_signo;
	int si_errno;
	int si_code;
	int si_padding;
	union {
		struct {
			int si_pid;
			__u32 si_uid;
			__u64 si_value; /* for SIGCHLD, si_status is its low half */
			long si_utime;
			long si_stime;
		};
		struct {
			int si_timerid;
			int si_overrun;
			__u64 si_timer_value;
			__u64 si_timer_padding[2];
		};
		struct {
			unsigned long si_addr;
			unsigned long si_perf_data;
			__u32 si_perf_type;
			__u32 si_perf_flags;
			__u64 si_fault_padding;
		};
		struct {
			long si_band;
			int si_fd;
			int si_poll_padding[5];
		};
	};
};

#define SI_MAX_SIZE 128

struct sigevent {
	__u64 sigev_value;
	int sigev_signo;
	int sigev_notify;
	int sigev_notify_thread_id;
	int sigev_padding[11];
};
