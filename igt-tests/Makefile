# SPDX-License-Identifier: GPL-2.0-only
# Builds the tests into $(O), which igt_runner takes as its test root.

TOP := $(abspath ..)
O ?= $(TOP)/build/igt-tests

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter
DRM_CFLAGS := $(shell pkg-config --cflags libdrm) -I$(TOP)/uapi/drm
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -MMD -MP $(CPPFLAGS) $(CFLAGS) \
	$(DRM_CFLAGS) -Ilib -I$(TOP)/include -I$(TOP)/tests/host
LDLIBS := -ligt $(shell pkg-config --libs libdrm) -pthread

TESTS := $(basename $(wildcard neptune_*.c))
LIB_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard lib/*.c)) $(O)/hostctl.o
HELPERS32 := $(patsubst %.c,$(O)/%,$(wildcard helpers32/*.c))
EXAMPLES := $(patsubst $(TOP)/Documentation/%.c,$(O)/%,$(wildcard $(TOP)/Documentation/examples/*.c))

all: $(addprefix $(O)/,$(TESTS)) $(HELPERS32) $(EXAMPLES) $(O)/test-list.txt

vpath hostctl.c $(TOP)/tests/host

$(O)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(O)/libneptune.a: $(LIB_OBJS)
	$(RM) $@
	$(AR) rcs $@ $^

$(addprefix $(O)/,$(TESTS)): $(O)/%: $(O)/%.o $(O)/libneptune.a
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# libigt is 64-bit, so 32-bit callers are plain programs that a test runs.
$(O)/helpers32/%: helpers32/%.c
	@mkdir -p $(@D)
	$(COMPILE) -m32 -D_FILE_OFFSET_BITS=64 -o $@ $<

$(O)/examples/%: $(TOP)/Documentation/examples/%.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -MMD -MP $(CFLAGS) $(DRM_CFLAGS) -o $@ $< $(shell pkg-config --libs libdrm)

# The directory's time changes when a test comes or goes.
$(O)/test-list.txt: .
	@mkdir -p $(@D)
	printf 'TESTLIST\n%s\nEND TESTLIST\n' '$(TESTS)' >$@

clean:
	$(RM) -r $(O)

-include $(wildcard $(O)/*.d $(O)/*/*.d)

.PHONY: all clean
