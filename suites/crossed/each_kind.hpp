// SPDX-License-Identifier: GPL-2.0-or-later
// One more dimension of the product: the kind of counter. KVM has other code for each.
#pragma once

#include "suites/crossed/gap.hpp"

namespace vpmu {

class EachKind : public WithGap<PmuSuite> {
 public:
  Counter::Kind kind = Counter::Kind::general;

 protected:
  void check_prerequisites() override { require(!counters().empty(), "needs fixed counters"); }

  // Of the general ones, those at the two ends.
  std::vector<Counter> counters() {
    if (kind == Counter::Kind::fixed) return pmu().fixed_list();
    return {first, pmu().general_list().back()};
  }

  // Those whose counts follow exactly from a program.
  std::vector<Counter> exact_counters() {
    return kind == Counter::Kind::fixed ? std::vector{fixed(0)} : counters();
  }

  static Event event_of(Counter counter) {
    return counter.is_fixed() || counter == first ? event_for(counter) : Event::instructions;
  }
  static Selector in_rings(Counter counter, Rings rings, bool interrupt = false) {
    return {.event = event_of(counter), .rings = rings, .interrupt = interrupt};
  }
  static std::uint64_t turns_for(Counter counter, std::uint64_t events) {
    return event_of(counter) == Event::instructions ? events / 2 : events;
  }

  void require_wide_writes() {
    require(kind == Counter::Kind::fixed || pmu().vendor == Vendor::amd ||
                pmu().has_full_width_aliases(),
            "needs full-width writes");
  }
};

inline bool add_for_each_kind(const char* name, const char* authority, const char* summary,
                              std::unique_ptr<EachKind> (*make)(Gap),
                              std::source_location place = std::source_location::current()) {
  for (const Counter::Kind kind : {Counter::Kind::general, Counter::Kind::fixed}) {
    const bool is_fixed = kind == Counter::Kind::fixed;
    add_with_each_gap(
        is_fixed ? "EachFixed" : "EachGeneral", name, authority,
        fmt::format("on each {} counter, {}", is_fixed ? "fixed" : "general", summary),
        [=](Gap gap) -> std::unique_ptr<PmuTest> {
          auto test = make(gap);
          test->kind = kind;
          return test;
        },
        place);
  }
  return true;
}

}  // namespace vpmu

// Defines EachGeneral.Name and EachFixed.Name, each with every gap.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define COUNTER_TEST(Name, authority, summary)                                            \
  class EachKind##Name##Test final : public EachKind {                                    \
    void body() override;                                                                 \
    static std::unique_ptr<EachKind> make(Gap gap) {                                      \
      return make_with_gap<EachKind##Name##Test>(gap);                                    \
    }                                                                                     \
    static inline const bool listed = add_for_each_kind(#Name, authority, summary, make); \
  };                                                                                      \
  void EachKind##Name##Test::body()
// NOLINTEND(bugprone-macro-parentheses)
