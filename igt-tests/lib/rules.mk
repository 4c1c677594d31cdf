# SPDX-License-Identifier: GPL-2.0-only
# For Makefiles whose programs use this library. They set TOP and O first, have a
# goal "all", and make each program from its objects and $(LIB) with $(LINK).

.DEFAULT_GOAL := all

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter
DRM_CFLAGS := $(shell pkg-config --cflags libdrm) -I$(TOP)/uapi/drm
DRM_LIBS := $(shell pkg-config --libs libdrm)
IGT_SOURCE := $(or $(shell $(TOP)/tools/vm/unpack igt-source),$(error IGT's source is missing))
IGT_LIBS ?= -ligt
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -MMD -MP $(CPPFLAGS) $(CFLAGS) \
	$(DRM_CFLAGS) -I$(TOP)/igt-tests/lib -I$(TOP)/include -I$(TOP)/tests/host $(INCLUDES) \
	-isystem $(IGT_SOURCE)/lib -idirafter $(IGT_SOURCE)/include/drm-uapi
LINK = $(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIB) -Wl,--as-needed $(LDLIBS) $(IGT_LIBS) \
	$(DRM_LIBS) -pthread

# All directories share one build of it, which suites may ask for at the same time.
LIB := $(dir $(O))lib/libneptune.a

ifneq ($(LIB),$(O)/libneptune.a)
$(LIB): FORCE
	@mkdir -p $(@D)
	flock $(@D) $(MAKE) -C $(TOP)/igt-tests/lib O=$(@D)
endif

$(O)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

-include $(wildcard $(O)/*.d $(O)/*/*.d)

.PHONY: all FORCE
