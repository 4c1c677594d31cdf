# SPDX-License-Identifier: GPL-2.0-only
#
# Wrap each case that a test's main function starts in CASE() of cases.h, and write its
# name to the file "list". The checks keep their line numbers.
# Direct3D 12's cases are left out.

/^START_TEST/ { in_main = 1; print "#include \"cases.h\"" }

in_main && /^    run_on_d3d12\(/ { $0 = "" }
in_main && /^    (queue_|run_on_|test_)/ && !/;$/ { begun = $0; print ""; next }
in_main && (begun || /^    (queue_|run_on_|test_)/) {
	$0 = begun $0
	begun = ""
	match($0, /[ (]test_[a-z0-9_]+/)
	name = substr($0, RSTART + 6, RLENGTH - 6)
	print name >list
	$0 = "CASE(\"" name "\", " $0 ");"
}

{ print }
