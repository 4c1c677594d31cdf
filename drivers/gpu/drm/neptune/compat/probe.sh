#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Usage: probe.sh PROBES.c COMPILER [FLAG...]
# Prints "#define NEPTUNE_HAS_X" for each section PROBE_X of PROBES.c that compiles.
set -eu

probes=$1
shift
set -- "$@" -fsyntax-only -DKBUILD_MODNAME='"neptune"' -DKBUILD_BASENAME='"probes"' \
	-Werror=implicit-function-declaration -Werror=incompatible-pointer-types \
	-Werror=int-conversion "$probes"

# What is common must compile, or every probe would fail for the wrong reason.
"$@"

sed -n 's/^#ifdef PROBE_//p' "$probes" | while read -r name; do
	if "$@" "-DPROBE_$name" 2>/dev/null; then
		echo "#define NEPTUNE_HAS_$name"
	fi
done
