# SPDX-License-Identifier: GPL-2.0-only
#
# Wine's tests of d3d11 and dxgi, with their cases made selectable.

TOP := $(abspath ../..)
O ?= $(TOP)/build/wine
WINE := $(shell $(TOP)/tools/vm/unpack wine-source)

# Wine makes its Direct3D headers from IDL files, and MinGW has them ready.
FLAGS := -O0 -s -w -DSTANDALONE -DWIDL_C_INLINE_WRAPPERS -D'DECLSPEC_EXPORT=' -D'NTSYSAPI=DECLSPEC_IMPORT' \
	-D__WINESRC__ -iquote . -idirafter $(WINE)/include
# MinGW has no import library for this one.
D3D10_1 := /usr/lib/x86_64-linux-gnu/wine/x86_64-windows/d3d10_1.dll
LIBS := $(D3D10_1) -ld3d11 -ldxgi -ld3dcompiler_47 -lgdi32 -luuid -lntdll

all: $(O)/d3d11.exe $(O)/dxgi.exe

$(O)/%.exe: split-cases.awk cases.h Makefile
	awk -v list=$(O)/$*.cases -f $< $(WINE)/dlls/$*/tests/$*.c >$(O)/$*.c
	x86_64-w64-mingw32-gcc $(FLAGS) -o $@ $(O)/$*.c $(LIBS)

.PHONY: all
