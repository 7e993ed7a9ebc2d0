// SPDX-License-Identifier: GPL-2.0-or-later
// This program runs a command under a seccomp filter that blocks perf_event_open(). Docker's filter
// refuses the call, and systemd's kills the caller.
//
//   without-perf refuse|kill COMMAND...
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <string_view>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const unsigned action =
      std::string_view(argv[1]) == "kill" ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM;
  std::array<sock_filter, 4> rules{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                    {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_perf_event_open},
                                    {BPF_RET | BPF_K, 0, 0, action},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog program{rules.size(), rules.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
    execvp(argv[2], &argv[2]);
  return 2;
}
