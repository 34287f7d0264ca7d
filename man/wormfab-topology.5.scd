wormfab-topology(5)
; SPDX-License-Identifier: MIT

# NAME

wormfab-topology - files that describe a cluster's cables

# DESCRIPTION

; include importing.md Introduction|Rules for every format|InfiniBand|Slurm|BookSim anynet|Graphviz DOT|SimGrid|Edge list

# SEE ALSO

*fabctl*(1), *fabctl-topo-export*(1), *wormfab-topologies*(7)
