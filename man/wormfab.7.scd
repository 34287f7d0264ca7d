wormfab(7)
; SPDX-License-Identifier: MIT

# NAME

wormfab - a tutorial for the HPC fabric emulator

# DESCRIPTION

; include tutorial.md

# SEE ALSO

*fabctl*(1)
