fabctl(1)
; SPDX-License-Identifier: MIT

# NAME

fabctl - run programs on an emulated HPC interconnect

# SYNOPSIS

*fabctl* [*-j*] _COMMAND_ [_OPTION_]... [_ARGUMENT_]...

*fabctl --version*

# DESCRIPTION

*fabctl* runs unmodified MPI and socket programs on a model of a
wormhole-switched fabric, and analyses such fabrics offline. With no command it
shows the standing fabrics. *wormfab*(7) is a tutorial.

# COMMANDS

; commands

# FABRIC OPTIONS

Each command that builds a fabric takes these. *wormfab-config*(5) has the
settings, the presets and the units.

; fabric options

# EXIT STATUS

0 for success, 1 for a failure or a failed check, and 2 for wrong usage or
input. *run* and *exec* pass on the status of their program.

# ENVIRONMENT

*NO_COLOR*
	If it is not empty, there is no colour even on a terminal.

*TMPDIR*
	Where a run keeps its files, and a comparison its logs.

*XDG_RUNTIME_DIR*
	Where the standing fabrics of a user other than root are kept.

# FILES

_/usr/share/doc/wormfab_, or the same under another prefix, holds the pages
whose names end in .md, and the files that the examples use.

# SEE ALSO

*wormfab*(7), *wormfab-topologies*(7), *wormfab-routing*(7), *wormfab-time*(7),
*wormfab-config*(5), *wormfab-topology*(5), *wormfab-files*(5), *fabd*(8),
*wormfab*(4), *libwormfab*(3)
