# SPDX-License-Identifier: MIT

KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: module lint-kmod

module:
	@ko=$$(scripts/kernel-module '$(KDIR)') && cp "$$ko" $(B)/wormfab.ko
	@echo '  KO      $(B)/wormfab.ko'

lint-kmod:
	@scripts/kernel-lint
