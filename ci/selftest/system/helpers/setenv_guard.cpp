// SPDX-License-Identifier: GPL-2.0-or-later
// Tests preload this library. It aborts vpmucheck if the program changes its environment after it
// has started a second thread. Such a change races with getenv(), and would otherwise crash only
// now and then.
#include <dlfcn.h>
#include <sys/single_threaded.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void require_one_thread(const char* variable) {
  if (__libc_single_threaded != 0 ||
      program_invocation_short_name != std::string_view("vpmucheck")) {
    return;
  }
  std::fprintf(stderr, "%s was changed beside other threads\n", variable);
  std::abort();
}

template <typename Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc uses reserved names.
extern "C" int setenv(const char* name, const char* value, int replace) noexcept {
  require_one_thread(name);
  return next_definition<int(const char*, const char*, int)>("setenv")(name, value, replace);
}

extern "C" int unsetenv(const char* name) noexcept {
  require_one_thread(name);
  return next_definition<int(const char*)>("unsetenv")(name);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
