# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/qemu

INCLUDES := -I$(TOP)/tests/clients $(shell pkg-config --cflags gio-unix-2.0)
include $(TOP)/igt-tests/lib/rules.mk

PROGRAMS := $(addprefix $(O)/,flip listener neighbour show-card show-layout wire)
PRELOADS := $(addprefix $(O)/,strict-gl.so)

all: $(PROGRAMS) $(PRELOADS)

$(O)/wire: $(O)/raw-device.o $(O)/wire-fences.o $(O)/wire-waits.o

$(O)/show-card: $(O)/scene.o
vpath scene.c $(TOP)/tests/clients

$(O)/show-card: LDLIBS = -lm
$(O)/listener: LDLIBS = $(shell pkg-config --libs gio-unix-2.0)
$(PRELOADS:.so=.o): INCLUDES += -fPIC

$(PROGRAMS): %: %.o $(LIB)
	$(LINK)

$(PRELOADS): %.so: %.o
	$(CC) $(LDFLAGS) -shared -o $@ $^ $(shell pkg-config --libs epoxy)
