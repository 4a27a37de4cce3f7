// SPDX-License-Identifier: MIT
/* A refused call names its field, and like one that runs out of memory it changes nothing. */
#include "support/test.h"

#include <string.h>

static void check_refusal(struct perf_request request, int error, const char *field)
{
	long before = host.allocations;
	struct perf_event *event;
	int result = try_open(request, &event);

	if (result != -error || !last_refusal || !strstr(last_refusal, field))
		fail_msg("%s: got %d (%s), not %d", field, result, last_refusal, -error);
	assert_equal(host.allocations, before);
}

#define refuses(error, field, ...) \
	check_refusal(request_for(INSTRUCTIONS(__VA_ARGS__), NULL), error, field)

TEST(bad_flag_is_refused_by_name)
{
	refuses(EINVAL, "reserved", .__reserved_1 = 1);
	refuses(EINVAL, "read_format", .read_format = PERF_FORMAT_MAX);
	refuses(EINVAL, "inherit_thread", .inherit_thread = 1);
	refuses(EINVAL, "remove_on_exec", .remove_on_exec = 1, .enable_on_exec = 1);
	refuses(EINVAL, "sigtrap", .sigtrap = 1);
	refuses(EINVAL, "cgroup", .cgroup = 1);
	refuses(EOPNOTSUPP, "aux_output", .aux_output = 1);
	refuses(EINVAL, "aux_sample_size", .aux_sample_size = 8);
	refuses(EINVAL, "clockid", .use_clockid = 1, .clockid = OTHER_CLOCK + 1);
	refuses(EINVAL, "sample_period", .sample_period = 1ULL << 63);
	refuses(EINVAL, "sample_freq", .freq = 1, .sample_freq = 100001);
}

TEST(bad_sample_field_is_refused_by_name)
{
	refuses(EINVAL, "sample_type", .sample_type = PERF_SAMPLE_MAX);
	refuses(EINVAL, "sample_type", .sample_type = PERF_SAMPLE_AUX);
	refuses(EINVAL, "branch_sample_type", .sample_type = PERF_SAMPLE_BRANCH_STACK);
	refuses(EOPNOTSUPP, "sample_type", .sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = 8);
	refuses(EINVAL, "WEIGHT", .sample_type = PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT);
	refuses(EINVAL, "READ", .sample_type = PERF_SAMPLE_READ, .inherit = 1);
	refuses(EINVAL, "sample_regs_user", .sample_type = PERF_SAMPLE_REGS_USER);
	refuses(EINVAL, "sample_regs_intr", .sample_type = PERF_SAMPLE_REGS_INTR,
		.sample_regs_intr = 1 << PERF_NR_REGS);
	refuses(EINVAL, "sample_stack_user", .sample_type = PERF_SAMPLE_STACK_USER,
		.sample_stack_user = 12);
	refuses(EOVERFLOW, "sample_max_stack", .sample_type = PERF_SAMPLE_CALLCHAIN,
		.sample_max_stack = 128);
}

TEST(bad_target_is_refused_by_name)
{
	check_refusal((struct perf_request){ INSTRUCTIONS(), NULL, NR_CPUS }, EINVAL, "cpu");
	check_refusal((struct perf_request){ INSTRUCTIONS(), NULL, -2 }, EINVAL, "cpu");
	check_refusal((struct perf_request){ INSTRUCTIONS(), NULL, PERF_ANY_CPU }, EINVAL, "pid");
	check_refusal((struct perf_request){ FAULTS(.sigtrap = 1, .remove_on_exec = 1) }, EINVAL,
		      "sigtrap");
}

TEST(sibling_that_does_not_suit_its_leader_is_refused_by_name)
{
	struct perf_event *leader = watch(FAULTS()), *sibling = join(leader, FAULTS());
	struct perf_event *bound = open_on(FAULTS(), this_cpu->current, 1);
	struct perf_event *foreign = open_on(FAULTS(), spawn(), PERF_ANY_CPU);
	struct perf_event *family = open_on(FAULTS(.inherit = 1), spawn(), PERF_ANY_CPU);

	check_refusal(request_for(FAULTS(), sibling), EINVAL, "group_fd");
	check_refusal(request_for(FAULTS(), bound), EINVAL, "group_fd");
	check_refusal(request_for(FAULTS(), foreign), EINVAL, "group_fd");
	check_refusal(request_for(FAULTS(.inherit = 1), family), EINVAL, "group_fd");
	check_refusal(request_for(FAULTS(.inherit = 1), leader), EINVAL, "inherit");
	check_refusal(request_for(FAULTS(.pinned = 1), leader), EINVAL, "pinned");
	check_refusal(request_for(FAULTS(.use_clockid = 1, .clockid = OTHER_CLOCK), leader), EINVAL,
		      "clock");
}

TEST(group_beyond_its_limits_is_e2big)
{
	struct perf_event *leader = watch_group(FAULTS(), PERF_MAX_GROUP_SIZE - 1);

	check_refusal(request_for(FAULTS(.read_format = PERF_FORMAT_GROUP), leader), E2BIG,
		      "group_fd");
	join(leader, FAULTS());
	check_refusal(request_for(FAULTS(), leader), E2BIG, "group_fd");
}
