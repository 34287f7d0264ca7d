# SPDX-License-Identifier: MIT
# Each *_test.c is a cmocka program; the other files are shared among them.

LIB_TESTS := $(patsubst %.c,$(B)/%,$(wildcard selftests/lib/*_test.c))

$(B)/selftests-lib.a: $(filter-out %_test.o,$(call objects,selftests/lib))

$(LIB_TESTS): WF_LDLIBS += -lcmocka
$(LIB_TESTS): $(B)/%: $(B)/obj/%.o $(B)/selftests-lib.a $(B)/libwormfab.a
	$(link)

test-programs: $(LIB_TESTS)
