# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/bench

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter
INCLUDES := -D_GNU_SOURCE -I$(TOP)/uapi/drm -I$(TOP)/tests/host -I$(TOP)/tests/clients \
	$(shell pkg-config --cflags libdrm)
SOURCES := $(wildcard *.c) hostctl.c output.c

vpath hostctl.c $(TOP)/tests/host
vpath output.c $(TOP)/tests/clients

$(O)/neptune-bench: $(SOURCES:%.c=$(O)/%.o)
	$(CC) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs libdrm egl opengl) -pthread

$(O)/%.o: %.c
	@mkdir -p $(O)
	$(CC) $(CFLAGS) $(WARNINGS) $(INCLUDES) -MMD -MP -c -o $@ $<

-include $(wildcard $(O)/*.d)
