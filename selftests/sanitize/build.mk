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

$(B)/libasan-first.so: private WF_LDFLAGS += -shared -Wl,-z,initfirst
$(B)/libasan-first.so: $(B)/obj/selftests/sanitize/first.o
	$(link)

test-programs: $(B)/libasan-first.so
endif
