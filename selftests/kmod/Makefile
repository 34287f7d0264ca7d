# SPDX-License-Identifier: MIT
#
#   make run_tests                 as root, on the running kernel
#   make install INSTALL_PATH=DIR  the tests and wormfab.ko
#
# KDIR= names the kernel to build the module for. With none, the tests need the
# module to be loaded already.

ROOT := $(abspath ../..)
WORMFAB_BUILD ?= $(ROOT)/build
KDIR ?= $(wildcard /lib/modules/$(shell uname -r)/build)
KSELFTEST := $(shell $(ROOT)/scripts/kernel-source)/tools/testing/selftests
override OUTPUT := $(abspath $(or $(OUTPUT),$(WORMFAB_BUILD)/selftests/kmod))

TEST_GEN_PROGS := $(patsubst %.c,%,$(wildcard *_test.c))
TEST_GEN_FILES := standing $(if $(KDIR),wormfab.ko)
TEST_PROGS := tools.sh

# The runner looks for the settings only inside the kernel's own tree.
include settings
export kselftest_override_timeout ?= $(timeout)
export WORMFAB_OUTPUT := $(OUTPUT)
export KTAP_HELPERS := $(KSELFTEST)/kselftest/ktap_helpers.sh

OVERRIDE_TARGETS := 1
include $(KSELFTEST)/lib.mk

# The project's Makefile knows how to build against its libraries.
.PHONY: programs module
programs:
	$(Q)$(MAKE) -C $(ROOT) kmod-test-programs

$(TEST_GEN_PROGS) $(OUTPUT)/standing: programs
	$(Q)install -D $(WORMFAB_BUILD)/obj/selftests/kmod/$(@F) $@

$(OUTPUT)/wormfab.ko: module
	$(Q)ko=$$($(ROOT)/scripts/kernel-module '$(KDIR)') && install -Dm644 "$$ko" $@
