# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../../..)
O ?= $(TOP)/build/frame-probes

CFLAGS ?= -O2 -g
FLAGS := -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE
LAYERS := gpu presents

all: $(O)/sync-clock $(O)/display.so $(O)/gl.so $(LAYERS:%=$(O)/%.so) $(LAYERS:%=$(O)/%.json)

$(LAYERS:%=$(O)/%.so): layer.c layer.h

$(O)/%.so: %.c frame.h stamp.h
	$(CC) $(CFLAGS) $(FLAGS) -shared -fPIC -Wl,-Bsymbolic -o $@ $(filter %.c,$^)

$(O)/%.json: layer.json
	sed 's/@NAME@/$*/' $< >$@

$(O)/sync-clock: sync-clock.c stamp.h
	$(CC) $(CFLAGS) $(FLAGS) -o $@ $<

.PHONY: all
