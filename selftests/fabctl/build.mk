# SPDX-License-Identifier: MIT

$(B)/selftests/fabctl/sockets: $(B)/obj/selftests/fabctl/sockets.o
	$(link)

test-programs: $(B)/selftests/fabctl/sockets
