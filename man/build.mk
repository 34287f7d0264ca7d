# SPDX-License-Identifier: MIT
# `make man` leaves the manual pages in build/man/manN. It needs scdoc and jq.

.PHONY: man
man: $(B)/man/man1/fabctl.1

$(B)/man/man1/fabctl.1: $(B)/fabctl $(wildcard man/* docs/*.md)
	@echo '  SCDOC   $(B)/man'
	@man/generate $(B)/fabctl $(B)/man

test-programs: man

# `make check` leaves out the examples that are marked as slow.
.PHONY: check-examples
check-examples: programs
	SLOW_EXAMPLES=1 RUN_TIMEOUT_S=600 selftests/fabctl/examples.sh
