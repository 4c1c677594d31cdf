# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/tiling-gpu

CFLAGS ?= -O2 -g
FLAGS := -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE -shared -fPIC -Wl,-Bsymbolic \
	-I$(TOP)/tests/clients -I$(TOP)/tests/qemu $(shell pkg-config --cflags libdrm)
COMMON := tiles.c tiles.h $(TOP)/tests/qemu/switches.h

all: $(O)/egl.so $(O)/vulkan.so $(O)/vulkan.json

$(O)/egl.so: gbm.c shadow.c shadow.h
$(O)/egl.so: LDLIBS = $(shell pkg-config --libs epoxy)

$(O)/%.so: %.c $(COMMON)
	@mkdir -p $(O)
	$(CC) $(CFLAGS) $(FLAGS) -o $@ $(filter %.c,$^) $(LDLIBS)

$(O)/vulkan.json: vulkan.json
	install -D -m 644 $< $@

.PHONY: all
