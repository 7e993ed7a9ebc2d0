// SPDX-License-Identifier: GPL-2.0-or-later
// Takes host names and the user's home folder out of what goes to strangers.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu::bug_report {

class Anonymizer {
 public:
  // A name is also hidden in its short form, without its domain.
  Anonymizer(const std::vector<std::string>& host_names, std::string home);

  // For this machine and user, the hosts in `run`, and the one in a libvirt URI.
  static Anonymizer for_run(const Results& run, const std::optional<std::string>& uri);

  [[nodiscard]] std::string operator()(std::string text) const;
  [[nodiscard]] Results operator()(Results run) const;

 private:
  std::vector<std::string> names_;  // the longest first
  std::string home_;
};

}  // namespace vpmu::bug_report
