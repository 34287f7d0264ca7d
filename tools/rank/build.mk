# SPDX-License-Identifier: MIT

$(B)/wormfab-rank: $(call objects,tools/rank) $(B)/libwormfab-live.a \
		   $(B)/libwormfab.a
	$(link)

programs: $(B)/wormfab-rank
