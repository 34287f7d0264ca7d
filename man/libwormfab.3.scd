libwormfab(3)
; SPDX-License-Identifier: MIT

# NAME

libwormfab - simulate messages on an HPC fabric

# SYNOPSIS

*#include <wormfab/wormfab.h>*

# DESCRIPTION

; include library.md

# SEE ALSO

*fabctl*(1), *wormfab-config*(5)
