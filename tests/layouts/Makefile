# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/layouts

CFLAGS ?= -O2 -g
FLAGS := -Wall -Wextra -D_GNU_SOURCE -I$(TOP)/uapi/drm -I$(TOP)/tests/clients \
	$(shell pkg-config --cflags libdrm)

all: $(O)/mesa-layouts $(O)/try-layouts

$(O)/mesa-layouts: LDLIBS = -rdynamic $(shell pkg-config --libs egl gbm)
$(O)/try-layouts: LDLIBS = $(shell pkg-config --libs libdrm)

$(O)/%: %.c layout-line.h
	mkdir -p $(O)
	$(CC) $(CFLAGS) $(FLAGS) $(LDFLAGS) -o $@ $< $(LDLIBS)

.PHONY: all
