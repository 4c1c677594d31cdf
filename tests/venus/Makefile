# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/venus

CFLAGS ?= -O2 -g
FLAGS := -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE -I$(TOP)/uapi/drm \
	-I$(TOP)/tests/clients $(shell pkg-config --cflags libdrm vulkan)
LDLIBS := $(shell pkg-config --libs libdrm vulkan)

all: $(addprefix $(O)/,count-calls loss round-trips sharing waits)

# It stands in for a function that Venus calls.
$(O)/waits: FLAGS += -rdynamic

$(O)/%: %.c gpu.c gpu.h
	mkdir -p $(O)
	$(CC) $(CFLAGS) $(FLAGS) $(LDFLAGS) -o $@ $< gpu.c $(LDLIBS)

.PHONY: all
