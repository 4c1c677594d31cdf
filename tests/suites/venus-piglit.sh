#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 400
# venus: 7.3
#
# Piglit, through zink, gives the same results on both of Venus's renderers. Under
# the in-tree driver the patched library uses the stock one.

# shellcheck source=tests/differential/piglit-suite.sh
. "$(dirname "$0")/../differential/piglit-suite.sh"

compare_piglit zink zink tests/venus/expected.txt --mesa venus
