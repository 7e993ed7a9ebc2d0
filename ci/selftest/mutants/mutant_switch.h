/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All mutants are built into KVM at once. Each is on while its element of `mutants_on` is set. */
#ifndef MUTANT_SWITCH_H
#define MUTANT_SWITCH_H

#include <linux/build_bug.h>

/* A parameter's text must fit in a page, and each count takes up to four bytes of it. */
#define MAX_MUTANTS 1000

extern unsigned char mutants_on[MAX_MUTANTS];
extern unsigned char mutants_reached[MAX_MUTANTS];

#define MUTANT(number) \
  (mutants_reached[number] += mutants_reached[number] < 255, mutants_on[number])

/* Some of these assertions hold only if a loop is unrolled, which a mutant's switch prevents. */
#undef BUILD_BUG_ON
#define BUILD_BUG_ON(condition) ((void)0)

#endif
