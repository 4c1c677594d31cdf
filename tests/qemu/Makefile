# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/qemu

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter
INCLUDES := -D_GNU_SOURCE -I$(TOP)/uapi/drm -I$(TOP)/include -I$(TOP)/tests/clients \
	$(shell pkg-config --cflags libdrm gio-unix-2.0)

PROGRAMS := $(addprefix $(O)/,flip listener show-layout wire)

all: $(PROGRAMS) $(O)/pretend-gpu.so

$(O)/flip $(O)/show-layout: $(O)/output.o
$(O)/wire: $(O)/raw-device.o

$(O)/listener: LDLIBS = $(shell pkg-config --libs gio-unix-2.0)
$(O)/flip $(O)/show-layout: LDLIBS = $(shell pkg-config --libs libdrm)

vpath output.c $(TOP)/tests/clients

$(PROGRAMS): %: %.o
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/pretend-gpu.so: $(O)/pretend-gpu.o
	$(CC) $(LDFLAGS) -shared -o $@ $^ $(shell pkg-config --libs epoxy)

$(O)/%.o: %.c | $(O)
	$(CC) $(CFLAGS) -fPIC $(WARNINGS) $(INCLUDES) -MMD -MP -c -o $@ $<

$(O):
	mkdir -p $@

-include $(wildcard $(O)/*.d)

.PHONY: all
