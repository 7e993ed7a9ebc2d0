// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "harness/base/wait.hpp"

namespace vpmu {

// Prints a message on standard error, without its control characters.
void say(std::string_view message);

// Such as "about 3 minutes left", if the work goes on as it did.
std::string time_left(Seconds spent, double share_done);

// Announces a long step, and shows now and then how far it is.
class Progress {
 public:
  explicit Progress(std::string step);

  // Given the share of the work that is done, it also shows the time that is left.
  void update(std::string_view detail, double share_done = 0);

 private:
  std::string step_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_shown_ = started_;
};

}  // namespace vpmu
