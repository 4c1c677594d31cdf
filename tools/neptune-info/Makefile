# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/neptune-info
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

SOURCES := check.c gpu.c main.c output.c report.c steps.c vulkan.c
HEADERS := $(wildcard *.h) $(TOP)/uapi/drm/neptune_drm.h $(TOP)/include/linux/virtio_neptune.h
FLAGS = -Wall -Wextra -D_GNU_SOURCE -I$(TOP)/uapi/drm -I$(TOP)/include \
	-DVERSION='$(shell sed -n 's/^PACKAGE_VERSION=//p' $(TOP)/dkms.conf)'

$(O)/neptune-info: $(SOURCES) $(HEADERS) $(TOP)/dkms.conf
	@$(PKG_CONFIG) --exists libdrm || \
		{ echo "pkgconf or libdrm's headers are missing" >&2; exit 1; }
	@mkdir -p $(O)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(SOURCES) \
		$$($(PKG_CONFIG) --cflags --libs libdrm)

install: $(O)/neptune-info
	install -D -m 755 $< $(DESTDIR)$(PREFIX)/bin/neptune-info
	install -D -m 644 neptune-info.1 $(DESTDIR)$(PREFIX)/share/man/man1/neptune-info.1

.PHONY: install
