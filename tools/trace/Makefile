# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/trace

include $(TOP)/igt-tests/lib/rules.mk

all: $(O)/busy

$(O)/busy: $(O)/busy.o $(LIB)
	$(LINK)
