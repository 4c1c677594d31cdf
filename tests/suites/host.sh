#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The reference host's own tests. They need no guest.
# seconds: 20

set -euo pipefail
cd "$(dirname "$0")/../.."

program=$PWD/build/host/neptune-host-test
tools/vm/in-root make -s -C tests/host O="${program%/*}" "$program"
exec tools/vm/in-root "$program" "$@"
