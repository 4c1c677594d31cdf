# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/clients
WINDOWS_CC ?= x86_64-w64-mingw32-gcc

INCLUDES := $(shell pkg-config --cflags gbm wlroots-0.18)
include $(TOP)/igt-tests/lib/rules.mk

PROGRAMS := $(addprefix $(O)/,compositor fill-screen grab-screen picture producer \
	show-buffer wine-calls x-cursor)
WINDOWS_PROGRAMS := $(addprefix $(O)/,keep-desktop.exe triangle.exe)

all: $(PROGRAMS) $(WINDOWS_PROGRAMS)

$(O)/picture $(O)/show-buffer: $(O)/scene.o
$(O)/wine-calls: $(O)/transport.o
$(O)/triangle.exe: scene.c scene.h

$(O)/compositor: LDLIBS = $(shell pkg-config --libs wayland-server wlroots-0.18)
$(O)/picture: LDLIBS = -lm
$(O)/show-buffer: LDLIBS = $(shell pkg-config --libs gbm) -lm
$(O)/x-cursor: LDLIBS = $(shell pkg-config --libs x11 xfixes)
$(O)/triangle.exe: LDLIBS = -ld3d11 -ld3dcompiler_47

$(PROGRAMS): %: %.o $(LIB)
	$(LINK)

$(O)/%.exe: %.c
	@mkdir -p $(@D)
	$(WINDOWS_CC) -O2 -s $(WARNINGS) -o $@ $(filter %.c,$^) $(LDLIBS)
