wormfab-routing(7)
; SPDX-License-Identifier: MIT

# NAME

wormfab-routing - routing algorithms, faults and deadlock

# DESCRIPTION

; include routing.md Introduction|`shortest` and `updown`|Trees|Faults|The check

# SEE ALSO

*fabctl-route-check*(1), *wormfab-topologies*(7)
