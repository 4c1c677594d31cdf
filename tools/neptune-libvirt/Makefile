# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/neptune-libvirt
CFLAGS ?= -O2 -g

SOURCES := domain.c edit.c main.c text.c

$(O)/neptune-libvirt: $(SOURCES) $(wildcard *.h)
	@mkdir -p $(O)
	$(CC) -Wall -Wextra -D_GNU_SOURCE $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(SOURCES) \
		$$(pkg-config --cflags --libs gio-2.0 libvirt libxml-2.0)
