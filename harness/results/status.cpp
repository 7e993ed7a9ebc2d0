// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/status.hpp"

namespace vpmu {

const char* name_of(Area area) { return row_for(area_names, area).name; }

const char* name_of(Status status) { return row_for(status_names, status).name; }

Status worse_of(Status one, Status other) {
  using enum Status;
  for (const Status status : {fail, error, known_fail, unexpected_pass, pass}) {
    if (status == one || status == other) return status;
  }
  return skip;
}

}  // namespace vpmu
