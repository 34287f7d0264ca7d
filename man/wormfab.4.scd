wormfab(4)
; SPDX-License-Identifier: MIT

# NAME

wormfab - network devices joined by an emulated fabric

# DESCRIPTION

; include module.md Introduction|Fabrics and links|Forwarding|The netlink family|The daemon's rings|Counters and tracepoints|Limits
; include installing.md ip link

# SEE ALSO

*fabctl*(1), *fabd*(8), *ip-link*(8)
