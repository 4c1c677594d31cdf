# SPDX-License-Identifier: GPL-2.0-only
# Builds the tests into $(O), which igt_runner takes as its test root.

TOP := $(abspath ..)
O ?= $(TOP)/build/igt-tests

include lib/rules.mk

TESTS := $(basename $(wildcard neptune_*.c))
HELPERS32 := $(patsubst %.c,$(O)/%,$(wildcard helpers32/*.c))
EXAMPLES := $(patsubst $(TOP)/Documentation/%.c,$(O)/%,$(wildcard $(TOP)/Documentation/examples/*.c))

all: $(addprefix $(O)/,$(TESTS)) $(HELPERS32) $(EXAMPLES) $(O)/test-list.txt

$(addprefix $(O)/,$(TESTS)): %: %.o $(LIB)
	$(LINK)

# libigt is 64-bit, so 32-bit callers are plain programs that a test runs.
$(O)/helpers32/%: helpers32/%.c
	@mkdir -p $(@D)
	$(COMPILE) -m32 -D_FILE_OFFSET_BITS=64 -o $@ $<

$(O)/examples/%: $(TOP)/Documentation/examples/%.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -MMD -MP $(CFLAGS) $(DRM_CFLAGS) -o $@ $< $(DRM_LIBS)

# The directory's time changes when a test comes or goes.
$(O)/test-list.txt: .
	@mkdir -p $(@D)
	printf 'TESTLIST\n%s\nEND TESTLIST\n' '$(TESTS)' >$@

clean:
	$(RM) -r $(O)

.PHONY: clean
