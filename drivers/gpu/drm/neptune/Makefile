# SPDX-License-Identifier: GPL-2.0-only

neptune-y := \
	neptune_attach.o \
	neptune_bo.o \
	neptune_budget.o \
	neptune_call.o \
	neptune_capset.o \
	neptune_cmd.o \
	neptune_connector.o \
	neptune_context.o \
	neptune_crc.o \
	neptune_crtc.o \
	neptune_cursor.o \
	neptune_debugfs.o \
	neptune_drv.o \
	neptune_dumb.o \
	neptune_dump.o \
	neptune_execbuffer.o \
	neptune_fb.o \
	neptune_format.o \
	neptune_image.o \
	neptune_ioctl.o \
	neptune_job.o \
	neptune_kick.o \
	neptune_kms.o \
	neptune_layout.o \
	neptune_mmap.o \
	neptune_nudge.o \
	neptune_plane.o \
	neptune_prime.o \
	neptune_query.o \
	neptune_queue.o \
	neptune_request.o \
	neptune_reset.o \
	neptune_resource.o \
	neptune_scanout.o \
	neptune_sched.o \
	neptune_submit.o \
	neptune_surface.o \
	neptune_trace.o \
	neptune_vblank.o \
	neptune_virtgpu.o \
	neptune_watchdog.o \
	neptune_window.o

obj-$(CONFIG_DRM_NEPTUNE) += neptune.o
obj-$(CONFIG_DRM_NEPTUNE_KUNIT_TEST) += tests/

GCOV_PROFILE := $(CONFIG_DRM_NEPTUNE_GCOV)

ccflags-y += -I$(src) -I$(obj)

# Out of tree, the interface headers lie beside drivers/.
ifneq ($(KBUILD_EXTMOD),)
subdir-ccflags-y += -I$(src)/../../../../uapi -I$(src)/../../../../include
subdir-ccflags-y += -I$(srctree)/include/uapi/drm
endif

quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $(src)/compat/probe.sh $< \
		  $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(_c_flags) $(modkern_cflags) > $@

$(obj)/neptune_probes.h: $(src)/compat/probes.c $(src)/compat/probe.sh \
			 $(objtree)/include/generated/utsrelease.h FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(neptune-y)): $(obj)/neptune_probes.h

targets += neptune_probes.h
