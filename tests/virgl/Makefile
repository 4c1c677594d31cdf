# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/virgl
CFLAGS ?= -O2 -g
TOOL := $(TOP)/tools/neptune-layouts

$(O)/layouts: layouts.c $(TOOL)/card.c $(TOOL)/card.h
	@mkdir -p $(O)
	$(CC) -Wall -Wextra -D_GNU_SOURCE -I$(TOP)/uapi/drm -I$(TOOL) -I$(TOP)/tests/clients $(CFLAGS) \
		-o $@ $(filter %.c,$^) $$(pkg-config --cflags --libs egl gbm glesv2 libdrm)
