# SPDX-License-Identifier: GPL-2.0-only
# The library of the tests, the clients and the benchmarks. rules.mk runs this.

TOP := $(abspath ../..)
O ?= $(TOP)/build/lib

include rules.mk

vpath hostctl.c $(TOP)/tests/host

all: $(LIB)

$(LIB): $(patsubst %.c,$(O)/%.o,$(wildcard *.c) hostctl.c)
	$(RM) $@
	$(AR) rcs $@ $^
