# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/trace
CFLAGS ?= -O2 -g

HEADERS := $(TOP)/uapi/drm/neptune_drm.h $(TOP)/tests/host/testdev.h $(TOP)/tests/clients/must.h

$(O)/busy: busy.c $(HEADERS)
	@mkdir -p $(O)
	$(CC) -Wall -Wextra $(addprefix -I,$(dir $(HEADERS))) $(CFLAGS) $(LDFLAGS) -o $@ $< \
		$$(pkg-config --cflags --libs libdrm)
