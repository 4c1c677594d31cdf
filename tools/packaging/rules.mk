# SPDX-License-Identifier: GPL-2.0-only

install: ## Install the driver through DKMS, and neptune-info (with sudo)
	@tools/packaging/install

uninstall: ## Remove what install put in place (with sudo)
	@tools/packaging/install --remove

deb: ## Build a DKMS package in build/
	@tools/packaging/deb

check-install: ## Install, reboot and remove in a guest, from the package and from git
	@tools/packaging/check-install

check-intree: ## Build inside a kernel source tree, as a module and built in
	@tools/packaging/check-intree

check-arm64: ## Run the project's IGT tests in arm64 guests, with 4 and 16 KiB pages
	@tools/packaging/check-arm64

.PHONY: install uninstall deb check-install check-intree check-arm64
