# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/differential

INCLUDES := -I$(TOP)/tests/clients
include $(TOP)/igt-tests/lib/rules.mk

RUNNER := main.o stall.o buffers.o
# Cases run in this order. A stall would lose the answer to the unmap of a blob
# that was closed just before, so those that stall come first.
COMPARED := stalled.o mesa.o query.o resource.o submit.o blob.o mmap.o prime.o kms.o cursor.o \
	rivals.o two_gpus.o

all: $(O)/compared-cases $(O)/neptune-cases

$(O)/compared-cases: $(addprefix $(O)/,$(RUNNER) $(COMPARED) frame.o scene.o vulkan.o) $(LIB)
$(O)/compared-cases: LDLIBS = $(shell pkg-config --libs egl gbm opengl vulkan) -lm
$(O)/neptune-cases: $(addprefix $(O)/,$(RUNNER) neptune.o) $(LIB)

vpath scene.c $(TOP)/tests/clients

$(O)/%-cases:
	$(LINK)
