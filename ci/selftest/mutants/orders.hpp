// SPDX-License-Identifier: GPL-2.0-or-later
// What the campaign asks of a lab host, and what it hears back. Both ends are the same program.
#pragma once

#include <set>

#include "harness/base/json.hpp"
#include "harness/runner/fixture/platform.hpp"

namespace vpmu::mutants {

// Indexes into the list of those that were drawn.
using Numbers = std::set<std::size_t>;

// One test, with some mutants on.
struct Trial {
  std::string test{};
  Numbers mutants{};

  bool operator==(const Trial&) const = default;
};

struct Orders {
  EmulatedCpu cpu{};
  std::size_t mutants = 0;
  Numbers reached_at_load{};
  std::string survey{};  // a glob for tests to run with no mutant on, to see which each reaches
  // A trial whose test fails is followed by one for each of its mutants alone. Once a mutant is
  // caught, it is left out of the rest.
  std::vector<Trial> trials{};
  Numbers kept_on{};  // also in trials that do not reach them, as switching needs a new guest
};

// A line of the lab host's output.
struct News {
  enum class Kind {
    loaded,    // `reached` is by the loading of the modules
    surveyed,  // a test that ran and did not fail
    starting,
    caught,
    cleared,  // the first of the trials that were left is done
  };
  Kind kind = Kind::starting;
  Trial trial{};
  std::string detail{};
  std::map<std::size_t, unsigned> reached{};  // how often, up to 255
  double seconds = 0;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, test, mutants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Orders, cpu.name, cpu.max_skid, mutants, reached_at_load, survey,
                                   trials, kept_on)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(News, kind, trial, detail, reached, seconds)

inline constexpr const char* orders_in_image = "/lab/orders.json";
inline constexpr const char* worker_verb = "carry-out";

// In the lab host. Ends early if an earlier mutant has left the kernel unfit to judge by.
void carry_out_orders();

}  // namespace vpmu::mutants
