#!/bin/sh
# SPDX-License-Identifier: MIT
# A job script of two steps, for `fabctl run --script`.
set -e

mpirun -n 2 ./my_program
mpirun -n 4 ./my_program
