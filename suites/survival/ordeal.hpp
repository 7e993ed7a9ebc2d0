// SPDX-License-Identifier: GPL-2.0-or-later
// The survival fixture under its name and header of release 0.1.
#pragma once

#include "suites/survival/survival.hpp"

namespace vpmu {

class SurvivalFixtureWithFormerNames : public SurvivalFixture {
 protected:
  bool endure(const perf::Attr& attr, perf::Scope scope, Guests guests = Guests::idle_pmus) {
    return run_under_sampling(attr, scope, guests);
  }
};

using Ordeal [[deprecated("use SurvivalFixture")]] = SurvivalFixtureWithFormerNames;

}  // namespace vpmu
