# SPDX-License-Identifier: GPL-2.0-only

install: ## Install the driver through DKMS, and neptune-info (with sudo)
	@tools/packaging/install

uninstall: ## Remove what install put in place (with sudo)
	@tools/packaging/install --remove

packages: ## Build an apt repository in build/packages; PARTS and ARCHS build less
	@tools/packaging/packages $(PARTS)

deb: ## Build only the DKMS package, with this machine's tools, in build/
	@tools/packaging/deb

rpm: ## The same as an RPM
	@tools/packaging/rpm $(ARGS)

arch-package: ## The same for pacman
	@cd tools/packaging/arch && \
		BUILDDIR=$(CURDIR)/build/arch PKGDEST=$(CURDIR)/build makepkg --force $(ARGS)

check-install: ## Install, reboot, upgrade and remove in guests, with Secure Boot too
	@tests/packaging/check-install
	@tests/packaging/check-disk

check-intree: ## Build inside a kernel source tree, as a module and built in
	@tests/packaging/check-intree

check-arm64: ## Run the project's IGT tests in arm64 guests, with 4 and 16 KiB pages
	@tests/arm64/run

check-arm64-desktop: ## Run sway, vkcube and Direct3D 11 there, with Debian's Mesa and ours
	@ARCHS=arm64 tools/packaging/packages mesa
	@tests/arm64/desktop $(if $(T),'$(T)')

check-guest: ## Install neptune-guest in Debian 13, run games, upgrade Mesa and remove it
	@ARCHS='amd64 i386' tools/packaging/packages driver mesa
	@tests/guest-packages/run $(if $(T),'$(T)')

check-libvirt: ## Follow the README on a fresh host and guest, under libvirt (with sudo)
	@ARCHS=amd64 tools/packaging/packages
	@tests/libvirt/run $(T)

.PHONY: packages check-arm64-desktop check-guest check-libvirt
.PHONY: install uninstall deb rpm arch-package check-install check-intree check-arm64
