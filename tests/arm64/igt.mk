# SPDX-License-Identifier: GPL-2.0-only
# Debian builds IGT for x86 only. This builds its runner, and as much of its library
# as the tests reach, from the source in $(SOURCE). A test that does not link needs
# another file here.

LIBRARY := dmabuf_sync_file drmtest ioctl_wrappers runnercomms sw_sync uwildmat/uwildmat \
	$(addprefix igt_,aux collection core debugfs device device_scan dummyload facts gt hook \
		io kmod list map params rand syncobj sysfs taints thread vec vgem)
# IGT's core calls into these whatever the GPU.
LIBRARY += $(addprefix i915/,gem_context gem_create gem_mman intel_memory_region) \
	$(addprefix xe/xe_,ioctl query spin) \
	$(addprefix intel_,allocator allocator_msgchannel allocator_reloc allocator_simple \
		batchbuffer bufops chipset cmds_info device_info pat)
RUNNER := executor job_list kmemleak resultgen runner settings

FEATURES := GETTID LIBGEN_H LIBPROC2 LINUX_KD_H MEMFD_CREATE STRUCT_SYSINFO_TOTALRAM
HEADERS := include include/drm-uapi include/drm-uapi-experimental include/linux-uapi lib \
	lib/stubs/syscalls .
FLAGS := -w -ffunction-sections -fdata-sections -D_GNU_SOURCE $(FEATURES:%=-DHAVE_%) \
	-DPACKAGE_VERSION='"2.0"' -DTARGET_CPU_PLATFORM='"aarch64"' -DIGT_GIT_SHA1='"debian"' \
	-DIGT_DATADIR='""' -DIGT_SRCDIR='""' -I$(O) $(HEADERS:%=-I$(SOURCE)/%) \
	$(addprefix -I=/usr/include/,cairo glib-2.0 json-c libdrm pixman-1) \
	-I=/usr/lib/aarch64-linux-gnu/glib-2.0/include

$(O)/igt_runner: $(RUNNER:%=$(O)/runner/%.o) $(O)/libigt.a
	$(CC) -o $@ $(filter %.o,$^) $(IGT_LIBS) -ljson-c -ldrm

$(O)/libigt.a: $(LIBRARY:%=$(O)/lib/%.o)
	$(AR) rcs $@ $^

$(O)/%.o: $(SOURCE)/%.c | $(O)/config.h $(O)/version.h
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -c -o $@ $<

# FLAGS has what IGT's own build would write to these.
$(O)/config.h $(O)/version.h:
	@mkdir -p $(@D)
	touch $@
