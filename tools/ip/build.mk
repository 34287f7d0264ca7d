# SPDX-License-Identifier: MIT
# IP_LIB_DIR=build/ip lets ip find it without installing.

$(B)/ip/link_wormfab.so: private WF_LDFLAGS += -shared
$(B)/ip/link_wormfab.so: $(call objects,tools/ip)
	$(link)

programs: $(B)/ip/link_wormfab.so
