# SPDX-License-Identifier: MIT
# `make check-sanitize TESTS='...'` runs only those.

SANITIZE_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined \
		   -fno-sanitize-recover=all

.PHONY: check-sanitize sanitized-check
check-sanitize:
	@scripts/packages build mpi check
	@$(MAKE) -j$(JOBS) B=$(B)/sanitize CFLAGS='$(SANITIZE_CFLAGS)' \
		WORMFAB_SANITIZED=1 sanitized-check

sanitized-check: programs test-programs
	@selftests/sanitize/run $(or $(TESTS),$(LIB_TESTS) $(OTHER_TESTS) -- $(TIMED_TESTS))

ifdef WORMFAB_SANITIZED
$(B)/fabctl: $(B)/obj/selftests/sanitize/preload.o
# UCX's constructor calls into the preload, so ASan must start before that.
$(B)/selftests/mpi/%.mpich: private WF_CFLAGS += -fsanitize=address
endif
