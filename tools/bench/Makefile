# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/bench

INCLUDES := -I$(TOP)/tests/clients
LDLIBS := $(shell pkg-config --libs egl opengl)
include $(TOP)/igt-tests/lib/rules.mk

all: $(O)/neptune-bench

$(O)/neptune-bench: $(patsubst %.c,$(O)/%.o,$(wildcard *.c)) $(LIB)
	$(LINK)
