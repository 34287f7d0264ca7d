# SPDX-License-Identifier: MIT
# `make man` leaves the manual pages in build/man/manN. It needs scdoc and jq.

.PHONY: man
man: $(B)/man/man1/fabctl.1

$(B)/man/man1/fabctl.1: $(B)/fabctl $(wildcard man/* docs/*.md)
	@echo '  SCDOC   $(B)/man'
	@man/generate $(B)/fabctl $(B)/man

test-programs: man

# `make check` cuts sweeps and comparisons short. Whole, they take many minutes.
.PHONY: check-examples
check-examples: programs
	WHOLE_EXAMPLES=1 RUN_TIMEOUT_S=3600 selftests/fabctl/examples.sh
