# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034

ARCHITECTURES=(amd64 i386 arm64)
UPSTREAM=mesa
PATCHES=(integrations/mesa/patches/*.patch)
FILES=(integrations/mesa/src uapi/drm/neptune_drm.h tools/neptune-layouts tools/neptune-mesa)
