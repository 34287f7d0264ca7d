# SPDX-License-Identifier: MIT

SCRIPT_TESTS := $(wildcard selftests/fabctl/*.sh selftests/mpi/*.sh)

.PHONY: check
check:
	@scripts/packages build mpi guest check
	@$(MAKE) -j$(JOBS) programs test-programs
	@selftests/run $(LIB_TESTS) $(SCRIPT_TESTS) '$(MAKE) -s check-kmod'
