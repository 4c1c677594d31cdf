# SPDX-License-Identifier: GPL-2.0-only

O ?= $(abspath ../..)/build/udmabuf-stand-in

CFLAGS ?= -O2 -g

$(O)/udmabuf-stand-in.so: udmabuf-stand-in.c
	mkdir -p $(O)
	$(CC) $(CFLAGS) -Wall -Wextra -D_GNU_SOURCE -shared -fPIC -o $@ $<
