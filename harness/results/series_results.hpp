// SPDX-License-Identifier: GPL-2.0-or-later
// What the same tests gave without and with a patch series.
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

  std::string base_title{};
  std::vector<OfHost> hosts{};  // those that the series can affect
};

}  // namespace vpmu
