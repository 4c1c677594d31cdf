# SPDX-License-Identifier: GPL-2.0-only
# The reference host, its control command and its tests.

O ?= $(abspath ../../build/host)
CFLAGS ?= -O2 -g

flags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -fno-strict-aliasing \
	-MMD -I. -I../../include $(shell pkg-config --cflags libdrm libpng)
libs := $(shell pkg-config --libs libpng)

device := afbc base blob capset context control device display event format held image job \
	lifetime memory monitor present record reply report resource ring settings stream \
	transfer vhost virtqueue wait
objects = $(patsubst %,$O/%.o,$1)

all: $O/neptune-host $O/neptune-hostctl

$O/neptune-host: $(call objects,main $(device))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@.new $^ $(libs)
	mv $@.new $@

$O/neptune-hostctl: $(call objects,hostctl_main hostctl)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

# Not part of "all": the sanitizers need a build of their own.
sanitize := -O0 -fsanitize=address,undefined -fno-sanitize-recover=all
tested := $(device) hostctl $(basename $(wildcard tests/*.c))

$O/neptune-host-test: $(call objects,$(addprefix sanitized/,$(tested)))
	$(CC) $(CFLAGS) $(sanitize) $(LDFLAGS) -o $@ $^ $(libs)

$O/sanitized/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) $(sanitize) -c -o $@ $<

$O/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

-include $(wildcard $O/*.d $O/sanitized/*.d $O/sanitized/tests/*.d)

.PHONY: all
