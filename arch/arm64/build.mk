# SPDX-License-Identifier: MIT
obj-y += boot/ kernel/ mm/
obj-$(CONFIG_PERF_EVENTS) += perf/
