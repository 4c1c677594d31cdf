# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034

ARCHITECTURES=(amd64 arm64)
FILES=(dkms.conf drivers include uapi tools/neptune-info CHANGELOG.md
       Documentation/{install,debugging}.rst
       tools/packaging/{install,distro.sh,dkms-neptune,neptune-first.conf,dracut.conf})
