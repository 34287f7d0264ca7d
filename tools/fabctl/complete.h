/* SPDX-License-Identifier: MIT */
#ifndef FABCTL_COMPLETE_H
#define FABCTL_COMPLETE_H

#include "tools/fabctl/command.h"

/*
 * The words are those of a command line, after "fabctl". Prints what the last
 * could become, one to a line. "<file>" and "<program>" stand for all of those.
 */
void print_completions(const struct args *args);

#endif
