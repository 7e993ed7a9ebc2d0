// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/reproducer/neutral_words.hpp"

#include <fmt/core.h>

#include "harness/base/text.hpp"

namespace vpmu {
namespace {

// Every PMU has this many general counters.
constexpr unsigned neutral_counters = 4;

std::string selector_for(const std::string& word, std::size_t plus, Vendor vendor) {
  for (unsigned index = 0; index < known_events; ++index) {
    const auto event = static_cast<Event>(index);
    if (word.substr(0, plus) != word_for(event)) continue;
    const auto code = event_code(vendor, event);
    if (!code) {
      throw std::invalid_argument(
          fmt::format("{} has no event {}; put the other vendor before this step", name_of(vendor),
                      word_for(event)));
    }
    const std::uint64_t bits = WordQueue(word.substr(plus + 1)).take_number("a number after the +");
    if ((bits & ~*code & low_bits(8)) != 0) {
      throw std::invalid_argument(
          fmt::format("on {}, the low byte of {:#x} would turn {} into another event",
                      name_of(vendor), bits, word_for(event)));
    }
    return std::to_string(*code | bits);
  }
  throw std::invalid_argument(fmt::format("'{}' does not start with an event, such as branches+",
                                          made_visible(word.substr(0, 40))));
}

}  // namespace

std::string resolve_neutral_word(const std::string& previous, const std::string& word,
                                 const Capabilities& pmu, std::set<PmuNeed>& needs) {
  const auto number = [](Msr msr) { return std::to_string(number_of(msr)); };
  if (const std::size_t plus = word.find('+'); plus != std::string::npos)
    return selector_for(word, plus, pmu.vendor);
  for (unsigned index = 0; previous == "rdpmc" && index < neutral_counters; ++index) {
    if (word == fmt::format("counter{}", index))
      return std::to_string(general(index).rdpmc_index());
  }
  if (previous != "rdmsr" && previous != "wrmsr") return word;
  if (word.starts_with("counter") || word.starts_with("selector")) {
    for (unsigned index = 0; index < neutral_counters; ++index) {
      if (word == fmt::format("counter{}", index))
        return number(pmu.value_register(general(index)));
      if (word == fmt::format("selector{}", index))
        return number(pmu.control_register(general(index)));
    }
  }
  for (const auto& [name, msr] : {std::pair{"global_control", pmu.global_control()},
                                  {"global_status", pmu.global_status()},
                                  {"global_status_clear", pmu.global_status_clear()}}) {
    if (word != name) continue;
    needs.insert(PmuNeed::global_control);
    return number(msr);
  }
  return word;
}

}  // namespace vpmu
