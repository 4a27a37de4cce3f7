/* SPDX-License-Identifier: MIT */
/*
 * What a host test is written in.
 *
 * Each test has a process and a freshly booted machine of its own, and starts as a task on CPU 0.
 * Afterwards its events are closed for it, and it fails if the core has kept anything.
 */
#pragma once

#include "fake_pmu.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

/* ---- main.c ---- */

struct test {
	const char *file, *name;
	void (*function)(void);
	unsigned int little; /* the CPUs that have the little PMU */
};

#define TEST(title, ...)                                                                  \
	static void title(void);                                                          \
	static const struct test title##_test = { __FILE__, #title, title, __VA_ARGS__ }; \
	static const struct test *title##_entry __attribute__((used, section("tests"))) = \
		&title##_test;                                                            \
	static void title(void)

#define assert_equal(actual, expected) assert_int_equal(actual, expected)

/* $SCALE times @quick: how much a random test does. */
unsigned long scaled(unsigned long quick);

/* From $SEED. Each CPU has a sequence of its own while they run in parallel. */
u64 random_below(u64 limit);

static inline bool one_in(u64 odds)
{
	return !random_below(odds);
}

/* ---- events.c ---- */

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

#define ATTR(kind, what, ...) \
	(&(struct perf_event_attr){ .type = kind, .config = what, __VA_ARGS__ })
#define HARDWARE(what, ...) ATTR(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##what, __VA_ARGS__)
#define SOFTWARE(what, ...) ATTR(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##what, __VA_ARGS__)
#define INSTRUCTIONS(...)   HARDWARE(INSTRUCTIONS, __VA_ARGS__)
#define INHERITED(...)	    INSTRUCTIONS(.inherit = 1, __VA_ARGS__)
#define FAULTS(...)	    SOFTWARE(PAGE_FAULTS, __VA_ARGS__)

/* Every event reads with both times, besides the format that its attributes ask for. */
int try_open(struct perf_request request, struct perf_event **event);
struct perf_event *open_on(const struct perf_event_attr *attr, struct task *task, int cpu);
void close_event(struct perf_event *event);
void close_all_events(void);

/* These watch the current task. */
struct perf_request request_for(const struct perf_event_attr *attr, struct perf_event *leader);
struct perf_event *watch(const struct perf_event_attr *attr);
struct perf_event *join(struct perf_event *leader, const struct perf_event_attr *attr);
struct perf_event *watch_group(const struct perf_event_attr *attr, int size);
int open_error(const struct perf_event_attr *attr, struct perf_event *leader);

struct perf_values values_of(struct perf_event *event);
u64 count_of(struct perf_event *event);

#define assert_values(event, its_count, its_enabled, its_running) \
	do {                                                      \
		struct perf_values values = values_of(event);     \
                                                                  \
		assert_equal(values.count, its_count);            \
		assert_equal(values.enabled, its_enabled);        \
		assert_equal(values.running, its_running);        \
	} while (0)

/* ---- reader.c: user space's side of a mapping ---- */

int try_map(struct perf_event *event, size_t data_pages, bool overwrite);
struct perf_event *mapped(struct perf_event *event, size_t data_pages);
void unmap(struct perf_event *event);

struct perf_event_mmap_page *page_of(struct perf_event *event);
u64 count_from_page(struct perf_event *event);

struct record {
	struct perf_event_header header;
	u64 words[8191];
};

/* Both return the caller's one buffer. The second consumes the record, or returns NULL. */
const struct record *record_at(struct perf_event *event, u64 position);
const struct record *next_record(struct perf_event *event);

/* Consumes the ring, and returns how many records of @type it held. */
unsigned int drain(struct perf_event *event, enum perf_event_type type);

#define PAIR(first, second) ((u64)(second) << 32 | (u32)(first))

static inline u64 ids_of(const struct task *task)
{
	return PAIR(task->ids.pid, task->ids.tid);
}

/* The next record has that type, and exactly these words after its header. Returns its misc. */
#define assert_record(event, type, ...)                                                     \
	check_record(event, PERF_RECORD_##type, (const u64[]){ 0, ##__VA_ARGS__ } + 1,      \
		     sizeof((const u64[]){ 0, ##__VA_ARGS__ }) / sizeof(u64) - 1, __FILE__, \
		     __LINE__)
u16 check_record(struct perf_event *event, enum perf_event_type type, const u64 *words,
		 size_t nr_words, const char *file, int line);
