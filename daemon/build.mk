# SPDX-License-Identifier: MIT

$(B)/fabd: $(call objects,daemon) $(B)/libwormfab-live.a $(B)/libwormfab.a
	$(link)

programs: $(B)/fabd
