// SPDX-License-Identifier: GPL-2.0-or-later
// The tests of this folder are a product: each behaviour, with each gap in the middle of it.
//
// Without a gap they belong to area `msr`. The other two need the direct VMM, and so are in `api`.
#pragma once

#include "suites/common.hpp"

namespace vpmu {

// What happens to the vCPU between two of its instructions.
enum class Gap { none, deschedule, restore };

template <typename Suite>
class WithGap : public Suite {
 public:
  Gap gap_kind = Gap::none;

 protected:
  // KVM lets go of what a guest does not use after two time slices. Each restore has a new order.
  Program gap() {
    if (gap_kind == Gap::deschedule) return Program().deschedule().deschedule();
    return gap_kind == Gap::restore ? Program().save_and_restore(++restores_) : Program();
  }

 private:
  std::uint64_t restores_ = 0;
};

inline bool add_with_each_gap(const std::string& topic, const char* name, const char* authority,
                              const std::string& summary,
                              const std::function<std::unique_ptr<PmuTest>(Gap)>& make,
                              std::source_location place = std::source_location::current()) {
  const auto add = [&](Gap gap, const char* suffix, const char* remark) {
    add_to_catalogue({topic + suffix,
                      name,
                      authority,
                      summary + remark,
                      gap == Gap::none ? Area::msr : Area::api,
                      HostSetup::standard,
                      {.direct = gap != Gap::none},
                      [=] { return make(gap); }},
                     place);
  };
  add(Gap::none, "", "");
  add(Gap::deschedule, "Descheduled", ", across a deschedule");
  add(Gap::restore, "Restored", ", across a restore");
  return true;
}

template <typename Test>
std::unique_ptr<Test> make_with_gap(Gap gap) {
  auto test = std::make_unique<Test>();
  test->gap_kind = gap;
  return test;
}

}  // namespace vpmu

// Defines Topic.Name, TopicDescheduled.Name and TopicRestored.Name.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GAP_TEST(Topic, Name, authority, summary)                                                 \
  class Topic##Name##Test final : public Topic {                                                  \
    void body() override;                                                                         \
    static std::unique_ptr<PmuTest> make(Gap gap) {                                               \
      return make_with_gap<Topic##Name##Test>(gap);                                               \
    }                                                                                             \
    static inline const bool listed = add_with_each_gap(#Topic, #Name, authority, summary, make); \
  };                                                                                              \
  void Topic##Name##Test::body()
// NOLINTEND(bugprone-macro-parentheses)
