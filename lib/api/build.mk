# SPDX-License-Identifier: MIT
# The programs link lib/ statically. Users get what include/wormfab/ declares.

SONAME := libwormfab.so.0
SHARED_LIBRARY := $(B)/libwormfab.so.$(VERSION)

$(SHARED_LIBRARY): private WF_LDFLAGS += -shared -Wl,-soname,$(SONAME) \
	-Wl,--version-script,lib/api/libwormfab.map,--gc-sections
$(SHARED_LIBRARY): $(call objects,lib/api) $(B)/libwormfab.a lib/api/libwormfab.map
	$(link)

programs: $(SHARED_LIBRARY)
