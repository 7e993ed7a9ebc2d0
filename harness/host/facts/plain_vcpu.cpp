// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/facts/plain_vcpu.hpp"

namespace vpmu::host {

int error_creating_a_vcpu() {
  try {
    const PlainVcpu vcpu;
    return 0;
  } catch (const std::system_error& error) {
    return error.code().value();
  }
}

}  // namespace vpmu::host
