# SPDX-License-Identifier: GPL-2.0-only
#
# "make" needs only the kernel's headers. The targets that test, measure and
# document work in a Debian root of their own: see Documentation/testing.rst.

KDIR ?= /lib/modules/$(shell uname -r)/build
SOAK_SECONDS ?= 1800

MODULE_DIR := drivers/gpu/drm/neptune
KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR)/$(MODULE_DIR) CONFIG_DRM_NEPTUNE=m

.PHONY: modules check check-debug check-slow check-desktops check-qemu check-venus \
	check-virgl check-wine lint soak coverage bench bench-load bench-venus bench-copies bench-viewer demo \
	bench-frame host-info qemu venus virgl shell htmldocs compile_commands.json clean help

modules: ## Build neptune.ko for the running kernel, or for KDIR=...
	@test -e $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR):" \
		     "install linux-headers-$$(uname -r), or set KDIR." >&2; exit 1; }
	+$(KBUILD) modules

demo: ## Run a Direct3D 11 program under Wine in a guest
	@tools/demo $(ARGS)

shell: ## Open a shell in a guest; ARGS takes the options of tools/vm/run
	@tools/vm/run $(if $(KERNEL),--kernel $(KERNEL)) $(ARGS)

check: ## Run the tests and linters; T=suite, T=suite:test or T=igt-test runs fewer
	@tests/run $(if $(T),'$(T)')

check-debug: ## Run the tests on a kernel with sanitizers, which is compiled once
	@tests/run --debug $(if $(T),'$(T)')

check-slow: ## Run the tests that "check" has no time for; T as for "check"
	@NEPTUNE_SLOW=1 tests/run $(if $(T),'$(T)')

check-desktops: ## Run mutter, KWin, Xorg, sway and weston; T=name runs fewer
	@tests/run --desktops $(if $(T),'$(T)')

check-qemu: ## Run the tests of the patched QEMU; T=name runs fewer
	@tests/run --qemu $(if $(T),'$(T)')

host-info: ## Say what this machine can offer a guest, and how to start one
	@$(MAKE) -s -C tools/neptune-check-host
	@build/neptune-check-host/neptune-check-host

qemu: ## Build QEMU with the scanout extension, and say how to use it
	@integrations/qemu/build

check-venus: ## Run the tests of Venus on the Neptune ioctls; T=name runs fewer
	@tests/run --venus $(if $(T),'$(T)')

venus: ## Build Mesa's Venus driver for the Neptune ioctls, and say how to use it
	@integrations/mesa/build

check-virgl: ## Run the tests of virgl with layouts, on a GPU that tiles; T=name runs fewer
	@tests/run --virgl $(if $(T),'$(T)')

virgl: ## Build Mesa's virgl driver with tiled layouts, and say how to use it
	@integrations/mesa/build virgl

check-wine: ## Run Wine's d3d11 and dxgi tests on the stock stack and on ours; T=wine:name runs fewer
	@tests/run --wine $(if $(T),'$(T)')

lint: ## Run checkpatch, W=1, sparse and shellcheck, and build the manual
	@tests/run lint

soak: ## Stress the driver on the debug kernel for SOAK_SECONDS
	@tests/soak $(SOAK_SECONDS)

coverage: ## Measure the driver's line coverage
	@tests/coverage

bench: ## Compare speed with the in-tree driver
	@tools/bench/run $(ARGS)

bench-load: ## Measure time with interrupts off, and lock contention
	@tools/bench/load

bench-venus: ## Compare that Venus with Debian's on the in-tree driver
	@tools/bench/venus $(ARGS)

bench-copies: ## Count the copies of each 4K frame in three compositors
	@tools/bench/copies

bench-frame: ## Time frames to the screen, from the stock stack to ours
	@tools/bench/frame $(ARGS)

bench-viewer: ## Measure what a D-Bus viewer costs an offscreen client
	@tools/bench/viewer plain && tools/bench/viewer

htmldocs: ## Build the manual in build/html
	@tools/vm/in-root env srctree="$$(tools/vm/kernel-source)" \
		sphinx-build -q -E -W --keep-going -d build/doctrees Documentation build/html
	@echo "The manual is in build/html/index.html"

compile_commands.json: modules ## Describe the module's build to clangd
	@tools/lint/compile-commands $(KDIR) $(MODULE_DIR) >$@

clean: ## Remove what was built; the cache in ~/.cache/neptune stays
	+@test ! -e $(KDIR)/Makefile || $(KBUILD) -s clean
	rm -rf build compile_commands.json

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z][a-z0-9_.-]*:.*## / { printf "  %-22s %s\n", $$1, $$2 }' \
		$(MAKEFILE_LIST)
	@echo 'KERNEL=6.12, 7.3, debug, debug-6.12 or rt limits tests and "shell" to one kernel.'

-include tools/packaging/rules.mk
