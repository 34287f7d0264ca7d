wormfab-topologies(7)
; SPDX-License-Identifier: MIT

# NAME

wormfab-topologies - the networks that fabctl can generate

# DESCRIPTION

; include topologies.md Introduction|Torus, mesh and hypercube|Trees|De Bruijn networks|Dragonfly|HyperFatTree

# SEE ALSO

*fabctl-topo-show*(1), *wormfab-topology*(5), *wormfab-routing*(7)
