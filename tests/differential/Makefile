# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/differential

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter
INCLUDES := -D_GNU_SOURCE -I$(TOP)/tests/clients -I$(TOP)/uapi/drm \
	$(shell pkg-config --cflags libdrm)
LDLIBS = $(shell pkg-config --libs libdrm) -lm

RUNNER := main.o stall.o virtgpu.o
# Cases run in this order. A stall would lose the answer to the unmap of a blob
# that was closed just before, so those that stall come first.
COMPARED := stalled.o mesa.o query.o resource.o submit.o blob.o mmap.o prime.o kms.o cursor.o

all: $(O)/compared-cases $(O)/neptune-cases

$(O)/compared-cases: $(addprefix $(O)/,$(RUNNER) $(COMPARED) output.o scene.o screen.o vulkan.o)
$(O)/compared-cases: LDLIBS += $(shell pkg-config --libs egl gbm opengl vulkan)
$(O)/neptune-cases: $(addprefix $(O)/,$(RUNNER) neptune.o)

vpath %.c $(TOP)/tests/clients

$(O)/%-cases:
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.o: %.c | $(O)
	$(CC) $(CFLAGS) $(WARNINGS) $(INCLUDES) -MMD -MP -c -o $@ $<

$(O):
	mkdir -p $@

-include $(wildcard $(O)/*.d)

.PHONY: all
