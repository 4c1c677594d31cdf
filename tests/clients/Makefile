# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/clients
WINDOWS_CC ?= x86_64-w64-mingw32-gcc

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter
INCLUDES := -D_GNU_SOURCE -I$(TOP)/uapi/drm -I$(TOP)/tests/host \
	$(shell pkg-config --cflags libdrm gbm wlroots-0.18)

PROGRAMS := $(addprefix $(O)/,compositor fill-screen grab-screen picture producer \
	show-buffer wine-calls x-cursor)
WINDOWS_PROGRAMS := $(addprefix $(O)/,keep-desktop.exe triangle.exe)

all: $(PROGRAMS) $(WINDOWS_PROGRAMS)

$(O)/fill-screen $(O)/grab-screen: $(O)/output.o
$(O)/picture: $(O)/scene.o
$(O)/show-buffer: $(O)/output.o $(O)/scene.o
$(O)/wine-calls: $(O)/hostctl.o $(O)/output.o $(O)/transport.o
$(O)/triangle.exe: scene.c scene.h

$(O)/compositor: LDLIBS = $(shell pkg-config --libs libdrm wayland-server wlroots-0.18)
$(O)/picture: LDLIBS = -lm
$(O)/fill-screen $(O)/grab-screen $(O)/producer $(O)/wine-calls: \
	LDLIBS = $(shell pkg-config --libs libdrm)
$(O)/show-buffer: LDLIBS = $(shell pkg-config --libs libdrm gbm) -lm
$(O)/x-cursor: LDLIBS = $(shell pkg-config --libs x11 xfixes)
$(O)/triangle.exe: LDLIBS = -ld3d11 -ld3dcompiler_47

vpath hostctl.c $(TOP)/tests/host

$(PROGRAMS): %: %.o
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.o: %.c | $(O)
	$(CC) $(CFLAGS) $(WARNINGS) $(INCLUDES) -MMD -MP -c -o $@ $<

$(O)/%.exe: %.c | $(O)
	$(WINDOWS_CC) -O2 -s $(WARNINGS) -o $@ $(filter %.c,$^) $(LDLIBS)

$(O):
	mkdir -p $@

-include $(wildcard $(O)/*.d)

.PHONY: all
