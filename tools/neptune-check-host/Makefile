# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/neptune-check-host
CFLAGS ?= -O2 -g

SOURCES := gpu.c main.c system.c

$(O)/neptune-check-host: $(SOURCES) $(wildcard *.h)
	@pkg-config --exists egl vulkan || \
		{ echo "run: sudo apt-get install gcc pkgconf libegl-dev libvulkan-dev" >&2; exit 1; }
	@mkdir -p $(O)
	$(CC) -Wall -Wextra -D_GNU_SOURCE $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(SOURCES) \
		$$(pkg-config --cflags --libs egl vulkan)
