// SPDX-License-Identifier: GPL-2.0-or-later
// For libFuzzer: any text is refused with its cause, or read as it would be written.
#include "harness/arch/x86/reproducer/text.hpp"
#include "harness/base/errors.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the name that libFuzzer looks for
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  vpmu::Reproducer read;
  try {
    read = vpmu::parse_reproducer({bytes, bytes + size}, "fuzzed");
  } catch (const vpmu::SetupError&) {
    return 0;
  }
  if (vpmu::parse_reproducer(to_text(read), "written") != read) std::abort();
  return 0;
}
