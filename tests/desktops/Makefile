# SPDX-License-Identifier: GPL-2.0-only

TOP := $(abspath ../..)
O ?= $(TOP)/build/desktops

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter
INCLUDES := -D_GNU_SOURCE -I$(TOP)/tests/clients -I$(O)
XDG_SHELL := $(shell pkg-config --variable=pkgdatadir wayland-protocols)/stable/xdg-shell/xdg-shell.xml

PROGRAMS := $(addprefix $(O)/,fake-logind fake-night-light wl-card x-card)

all: $(PROGRAMS) $(O)/weston-mode.so

$(O)/wl-card: $(O)/scene.o $(O)/xdg-shell.o
$(O)/wl-card.o: $(O)/xdg-shell.h
$(O)/x-card: $(O)/scene.o

$(O)/fake-logind $(O)/fake-night-light: LDLIBS = $(shell pkg-config --libs libsystemd)
$(O)/wl-card: LDLIBS = $(shell pkg-config --libs wayland-client) -lm
$(O)/x-card: LDLIBS = $(shell pkg-config --libs x11) -lm

vpath scene.c $(TOP)/tests/clients

$(PROGRAMS): %: %.o
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.o: %.c | $(O)
	$(CC) $(CFLAGS) $(WARNINGS) $(INCLUDES) -MMD -MP -c -o $@ $<

$(O)/weston-mode.so: weston-mode.c | $(O)
	$(CC) $(CFLAGS) $(WARNINGS) $(INCLUDES) -shared -fPIC -o $@ $< \
		$(shell pkg-config --cflags --libs libweston-14 wayland-server)

$(O)/xdg-shell.h: $(XDG_SHELL) | $(O)
	wayland-scanner client-header $< $@

$(O)/xdg-shell.o: $(XDG_SHELL) | $(O)
	wayland-scanner private-code <$< | $(CC) $(CFLAGS) -xc -c -o $@ -

$(O):
	mkdir -p $@

-include $(wildcard $(O)/*.d)

.PHONY: all
