#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 250
#
# Style, warnings and static checks.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/vm/lib.sh
. tools/vm/lib.sh
inside_root || exec tools/vm/in-root tests/suites/lint.sh "$@"

MODULE=drivers/gpu/drm/neptune
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# sources FIND_TEST...
sources()
{
	find . \( -name build -o -name .git \) -prune -o -type f \( "$@" \) -printf '%P\n' | sort
}

# The code for QEMU and Mesa is in their styles. patched-style checks QEMU's.
c_files()
{
	sources -name '*.[ch]' ! -name '*.mod.c' ! -path '*integrations/*'
}

shell_scripts()
{
	{
		sources -name '*.sh'
		sources -perm -u+x | xargs grep -lE '^#!.*[/ ](ba|da)?sh$'
	} | sort -u
}

# Succeed only if CMD does, and has nothing to warn of.
without_warnings()
{
	local output status=0

	output=$("$@" 2>&1) || status=1
	grep -iE -A4 '(warning|error):' <<<"$output" && return 1
	[ $status = 0 ] || tail <<<"$output"
	return $status
}

checkpatch()
{
	c_files | xargs -n 20 -P "$(nproc)" tools/lint/checkpatch
}

check_shell()
{
	shell_scripts | xargs shellcheck --external-sources --format gcc
}

licence_lines()
{
	! { c_files; shell_scripts; sources -name Makefile -o -name '*.mk' -o -name '*.rst'; } |
		xargs grep -L SPDX-License-Identifier: | grep .
}

# plain_make KERNEL ARGUMENT...: build as a user does, in a clean copy.
plain_make()
{
	local copy=$scratch/$1

	mkdir -p "$copy"
	cp -ru Makefile dkms.conf drivers include tools uapi "$copy"
	make -C "$copy" -j"$(nproc)" KDIR="$(kernel_dir "$1")" "${@:2}"
}

compile_commands()
{
	local command

	plain_make "$1" -s W=1 compile_commands.json &&
		command=$(jq -er '.[0] | "cd \(.directory) && \(.command)"' \
			  "$scratch/$1/compile_commands.json") && sh -c "$command"
}

# Kbuild leaves sparse out, and still succeeds, with the headers of 7.3. So use
# 6.12, and show that a planted bug is found.
sparse_finds_planted_bug()
{
	mkdir "$scratch/planted"
	echo 'obj-m := bug.o' >"$scratch/planted/Kbuild"
	printf '%s\n' '#include <linux/types.h>' 'int bug(__le32 x);' \
		'int bug(__le32 x) { return x; }' >"$scratch/planted/bug.c"
	make -C "$(kernel_dir 6.12)" M="$scratch/planted" C=2 bug.o 2>&1 | grep 'restricted __le32'
}

# Sparse does not see guard() unlock, so locks are left to lockdep.
sparse()
{
	plain_make 6.12 W=1 C=2 CF=-Wno-context 2>&1 | tee "$scratch/sparse.log"
	[ "${PIPESTATUS[0]}" = 0 ] && grep -q "CHECK .*$MODULE" "$scratch/sparse.log"
}

# layers_refuse FILE HEADER: in a copy of the tree, that include must be an error.
layers_refuse()
{
	local copy

	copy=$(mktemp -d -p "$scratch")
	cp -r --parents drivers tests/host igt-tests/lib "$copy"
	echo "#include \"$2\"" >>"$copy/$MODULE/$1"
	! tools/lint/layers "$copy"
}

check "includes point one way" tools/lint/layers
check "an upward include is found" layers_refuse transport/neptune_bounce.c exec/neptune_budget.h
check "an include circle is found" layers_refuse transport/neptune_kick.c transport/neptune_queue.h
for kernel in "${STOCK_KERNELS[@]}"; do
	# CI builds for that kernel in the package suite, and with W=1 in the arm64 suite.
	[[ $kernel != "$ARM64_SERIES" || -z ${NEPTUNE_CI:-} ]] || continue
	check "module builds with W=1 on $kernel" without_warnings plain_make "$kernel" W=1
	check "compile_commands.json works on $kernel" compile_commands "$kernel"
done
check "sparse finds a planted bug" sparse_finds_planted_bug
check sparse without_warnings sparse
for makefile in igt-tests/Makefile {tests,tools}/*/Makefile; do
	check "${makefile%/*} builds without warnings" \
		without_warnings tools/vm/build "${makefile%/*}"
done
check checkpatch checkpatch
check shellcheck check_shell
check "licence lines" licence_lines
check htmldocs without_warnings make htmldocs
