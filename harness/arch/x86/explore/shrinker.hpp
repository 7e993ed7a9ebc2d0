// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

#include "harness/arch/x86/reproducer/reproducer.hpp"

namespace vpmu::explore {

// A script for which `still_fails` holds, and from which no step can be taken and in which none
// can be made plainer. `still_fails` is asked only about scripts that compile.
Script shrink(Script script, const Capabilities& pmu,
              const std::function<bool(const Script&)>& still_fails);

}  // namespace vpmu::explore
