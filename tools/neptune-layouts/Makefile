# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/neptune-layouts
CFLAGS ?= -O2 -g

SOURCES := card.c display.c main.c

$(O)/neptune-layouts: $(SOURCES) $(wildcard *.h) $(TOP)/uapi/drm/neptune_drm.h
	@mkdir -p $(O)
	$(CC) -Wall -Wextra -D_GNU_SOURCE -I$(TOP)/uapi/drm $(CFLAGS) $(LDFLAGS) -o $@ $(SOURCES) \
		$$(pkg-config --cflags --libs egl gbm glesv2 libdrm)
