// SPDX-License-Identifier: GPL-2.0-or-later
// SeriesResults holds the results of the same tests without and with a patch series.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

struct SeriesResults {
  // A side whose kernel lacks the host's mode has no tests, and is not complete.
  struct OfHost {
    std::string cpu;
    bool mediated;
    Results base{};
    Results series{};
  };

  struct LeftOut {
    std::string cpu;
    bool mediated;
    std::string reason;
    bool may_hide_a_regression = false;
  };

  std::string base_title{};
  std::vector<OfHost> hosts{};  // These hosts ran.
  std::vector<LeftOut> left_out{};
};

}  // namespace vpmu
