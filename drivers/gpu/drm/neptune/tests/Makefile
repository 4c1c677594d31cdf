# SPDX-License-Identifier: GPL-2.0-only

neptune_kunit-y := \
	neptune_budget_test.o \
	neptune_damage_test.o \
	neptune_format_test.o \
	neptune_layout_test.o \
	neptune_kick_test.o

obj-$(CONFIG_DRM_NEPTUNE_KUNIT_TEST) += neptune_kunit.o
