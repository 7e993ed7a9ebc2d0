/*
 * A lab host can read one file of this machine's, with CPUID. That needs no driver, so it works
 * with any kernel, and it has no state, so each copy of a snapshot can be given another file.
 *
 * With LAB_FILE_LEAF in EAX, CPUID copies up to RSI bytes from the offset RDX in the file to the
 * address RDI. It stops at the end of a page. RAX is then the number of bytes, or -1.
 *
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */
#ifndef LAB_FILE_H
#define LAB_FILE_H

#include <stdbool.h>
#include <stdint.h>

#define LAB_FILE_VARIABLE "VPMUCHECK_LAB_FILE"

enum { LAB_FILE_LEAF = 0x4c414246 };

struct CPUArchState;

/* Returns false in a guest of the lab host's, and if there is no file. */
bool lab_file_read(struct CPUArchState* env, uintptr_t retaddr);

#endif
