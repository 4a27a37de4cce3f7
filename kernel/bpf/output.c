// SPDX-License-Identifier: MIT
/*
 * PERF_COUNT_SW_BPF_OUTPUT: an event that counts nothing, and exists so that programs have a ring
 * to write to. The perf_event_output helper does the writing.
 */
#include <perf/pmu.h>
#include <tally/perf_glue.h>

#include "program.h"

static int output_init(struct perf_event *event, const struct perf_request *request)
{
	return request->attr->config == PERF_COUNT_SW_BPF_OUTPUT ? 0 : -ENOENT;
}

struct pmu bpf_output_pmu = {
	.type = PERF_TYPE_SOFTWARE,
	.init = output_init,
};

PERF_SOURCE(bpf_output_pmu);
