# SPDX-License-Identifier: GPL-2.0-only

neptune-y := \
	neptune_debugfs.o \
	neptune_drv.o \
	neptune_dump.o \
	neptune_execbuffer.o \
	neptune_file.o \
	neptune_gem.o \
	neptune_host.o \
	neptune_ioctl.o \
	neptune_pm.o \
	neptune_query.o \
	neptune_reset.o \
	neptune_virtgpu.o \
	neptune_watchdog.o

neptune-y += \
	exec/neptune_attach.o \
	exec/neptune_budget.o \
	exec/neptune_cancel.o \
	exec/neptune_context.o \
	exec/neptune_entity.o \
	exec/neptune_hang.o \
	exec/neptune_job.o \
	exec/neptune_sched.o \
	exec/neptune_submit.o

neptune-y += \
	display/neptune_commit.o \
	display/neptune_connector.o \
	display/neptune_crtc.o \
	display/neptune_cursor.o \
	display/neptune_damage.o \
	display/neptune_kms.o \
	display/neptune_plane.o \
	display/neptune_scanout.o \
	display/neptune_shadow.o \
	display/neptune_surface.o \
	display/neptune_vblank.o

neptune-y += \
	memory/neptune_bo.o \
	memory/neptune_capture.o \
	memory/neptune_mmap.o \
	memory/neptune_pages.o \
	memory/neptune_prime.o \
	memory/neptune_remap.o \
	memory/neptune_resource.o \
	memory/neptune_turn.o \
	memory/neptune_window.o

neptune-y += \
	formats/neptune_format.o \
	formats/neptune_layout.o \
	formats/neptune_negotiate.o

neptune-y += \
	transport/neptune_bounce.o \
	transport/neptune_capset.o \
	transport/neptune_cmd.o \
	transport/neptune_kick.o \
	transport/neptune_poll.o \
	transport/neptune_queue.o \
	transport/neptune_request.o

neptune-y += \
	core/neptune_limits.o \
	core/neptune_trace.o

neptune-y += \
	compat/neptune_compat.o

obj-$(CONFIG_DRM_NEPTUNE) += neptune.o
obj-$(CONFIG_DRM_NEPTUNE_KUNIT_TEST) += tests/

GCOV_PROFILE := $(CONFIG_DRM_NEPTUNE_GCOV)

subdir-ccflags-y += -I$(src) -I$(obj)

# Out of tree, the interface headers lie beside drivers/, and Kconfig is not run.
ifneq ($(KBUILD_EXTMOD),)
subdir-ccflags-y += -I$(src)/../../../../uapi -I$(src)/../../../../include
subdir-ccflags-y += -I$(srctree)/include/uapi/drm
ccflags-$(CONFIG_DRM_NEPTUNE_TEST_HOOKS) += -DCONFIG_DRM_NEPTUNE_TEST_HOOKS=1
endif

# tools/packaging/into-kernel writes the number here, since a kernel tree has no dkms.conf.
NEPTUNE_VERSION := $(shell sed -n 's/^PACKAGE_VERSION=//p' $(src)/../../../../dkms.conf)
CFLAGS_neptune_drv.o += -DNEPTUNE_VERSION='$(NEPTUNE_VERSION)'

quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $(src)/compat/probe.sh $< \
		  $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(_c_flags) $(modkern_cflags) > $@

$(obj)/neptune_probes.h: $(src)/compat/probes.c $(src)/compat/probe.sh \
			 $(objtree)/include/generated/utsrelease.h FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(neptune-y)): $(obj)/neptune_probes.h

targets += neptune_probes.h
