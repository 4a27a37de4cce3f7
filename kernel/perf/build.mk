# SPDX-License-Identifier: MIT
obj-y += attr.o context.o control.o event.o family.o group.o interrupt.o member.o notify.o \
	output.o overflow.o page.o pmu.o read.o record.o ring.o sample.o sched.o sideband.o \
	software.o switch.o task.o
obj-y += glue/
