/*
 * This file implements the CPUID leaf that lab_file.h describes.
 *
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */
/* QEMU requires this header to come first. */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/exec-all.h"
#include "lab_file.h"

static int file = -1;

static void __attribute__((constructor)) open_file(void) {
  const char* path = getenv(LAB_FILE_VARIABLE);
  if (path) {
    file = open(path, O_RDONLY | O_CLOEXEC);
  }
}

bool lab_file_read(CPUX86State* env, uintptr_t retaddr) {
  if (file < 0 || env->hflags & HF_GUEST_MASK) {
    return false;
  }
  const uint64_t address = env->regs[R_EDI];
  const uint64_t size = MIN(env->regs[R_ESI], TARGET_PAGE_SIZE - (address & ~TARGET_PAGE_MASK));
  /* After a page fault here, the instruction runs again. */
  void* page = probe_write(env, address, size, cpu_mmu_index(env, false), retaddr);
  env->regs[R_EAX] = page ? pread(file, page, size, env->regs[R_EDX]) : -1;
  return true;
}
