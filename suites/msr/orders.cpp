// SPDX-License-Identifier: GPL-2.0-or-later
// Profilers enable, write and disable counters in every order, so every order is tried.
#include "suites/common.hpp"

namespace vpmu {
namespace {

struct Orders : PmuSuite {
  static constexpr Features features{Feature::counting};
  static constexpr Variants variants = on_a_shrunken_pmu;

  // Runs each sequence of `length` moves from a stopped counter, with work and a read after each
  // move.
  void expect_exact_in_every_order(Counter counter, const std::vector<Program>& moves,
                                   unsigned length) {
    std::size_t sequences = 1;
    for (unsigned place = 0; place < length; ++place) sequences *= moves.size();
    for (std::size_t number = 0; number < sequences && !has_failed_a_check(); ++number) {
      Program sequence = program().disable(counter).set(counter, 0);
      if (pmu().has_global_control()) sequence.set_global_control(counter.global_bit());
      for (std::size_t place = 0, digits = number; place < length;
           ++place, digits /= moves.size()) {
        sequence.then(moves[digits % moves.size()]).loop(turns / 10 << place).read(counter);
      }
      pool().take_history();  // The evidence of a failure is then its own sequence alone.
      const auto seen = run(sequence);
      for (std::size_t index = 0; index < seen.size(); ++index)
        EXPECT_THAT(seen[index], FollowsItsProgram());
    }
  }

  std::vector<Program> local_moves(Counter counter, Event event) {
    return {program().enable(counter, event), program().set(counter, mark_for(counter)),
            program().disable(counter)};
  }
};

PMU_TEST(Orders, CountingBranches, authority::counters,
         "every sequence of four enables, writes and disables counts branches exactly") {
  expect_exact_in_every_order(first, local_moves(first, Event::branches), 4);
}

PMU_TEST(Orders, CountingInstructions, authority::counters,
         "every sequence of three enables, writes and disables counts instructions exactly") {
  expect_exact_in_every_order(first, local_moves(first, Event::instructions), 3);
}

PMU_TEST(Orders, WithGlobalControl, authority::global,
         "every sequence of enables, writes and disables that also closes and opens global control "
         "counts branches exactly") {
  require_global_control();
  auto moves = local_moves(second, Event::branches);
  moves.insert(moves.end(), {program().set_global_control(0),
                             program().set_global_control(second.global_bit())});
  expect_exact_in_every_order(second, moves, 3);
}

PMU_TEST(Orders, OnAFixedCounter, authority::intel,
         "every sequence of three enables, writes and disables counts exactly on fixed counter 0") {
  require(pmu().fixed_counters() > 0, "needs fixed counters");
  expect_exact_in_every_order(fixed(0), local_moves(fixed(0), Event::instructions), 3);
}

}  // namespace
}  // namespace vpmu
