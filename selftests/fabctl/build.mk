# SPDX-License-Identifier: MIT
# Each C file here is a program that the scripts use.

SCRIPT_HELPERS := $(patsubst %.c,$(B)/%,$(wildcard selftests/fabctl/*.c))

$(SCRIPT_HELPERS): $(B)/%: $(B)/obj/%.o $(B)/libwormfab-live.a $(B)/libwormfab.a
	$(link)

test-programs: $(SCRIPT_HELPERS)
