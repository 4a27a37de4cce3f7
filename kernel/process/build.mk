# SPDX-License-Identifier: MIT
obj-y += capability.o cred.o exec.o exit.o fork.o limits.o prctl.o ptrace.o session.o task.o wait.o
