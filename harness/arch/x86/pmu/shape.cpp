// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/pmu/shape.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>
#include <stdexcept>
#include <vector>

namespace vpmu {
namespace {

struct ShapeKey {
  const char* name;
  PmuShape::Number PmuShape::* member;
  std::uint64_t limit;
  bool is_bits = false;
};

constexpr std::array shape_keys{
    ShapeKey{"version", &PmuShape::version, 255},
    ShapeKey{"counters", &PmuShape::counters, 15},
    ShapeKey{"width", &PmuShape::width, 64},
    ShapeKey{"fixed", &PmuShape::fixed_counters, 31},
    ShapeKey{"fixed-width", &PmuShape::fixed_width, 64},
    ShapeKey{"hidden-events", &PmuShape::hidden_events, low_bits(32), true},
    ShapeKey{"capabilities", &PmuShape::capabilities, low_bits(64), true},
    ShapeKey{"tsx", &PmuShape::tsx, 1},
};

void put_field(std::uint32_t& word, unsigned shift, unsigned width, PmuShape::Number value) {
  if (!value) return;
  const std::uint64_t mask = low_bits(width) << shift;
  word = static_cast<std::uint32_t>((word & ~mask) | (*value << shift & mask));
}

CpuidResult for_amd(const PmuShape& shape, const Cpuid& offered, CpuidResult words,
                    std::uint32_t number) {
  const bool has_version_2 =
      (offered(leaf::amd_pmu, 0).eax & 1) != 0 && shape.version.value_or(2) > 1;
  if (number == leaf::amd_pmu) {
    if (!has_version_2) return {};
    put_field(words.ebx, 0, 4, shape.counters);
  }
  if (number == leaf::extended_features && !has_version_2 &&
      shape.counters.value_or(amd::core_counters) < amd::core_counters) {
    words.ecx &= ~feature::extended_ecx_core_counters;
  }
  return words;
}

// Leaf 0x23 must agree with leaf 0xA, since a guest that has it prefers it.
CpuidResult for_intel_extension(const PmuShape& shape, CpuidResult words, std::uint32_t subleaf) {
  const auto put_mask = [](std::uint32_t& word, PmuShape::Number count) {
    if (count) put_field(word, 0, 32, low_bits(static_cast<unsigned>(*count)));
  };
  if (subleaf == subleaf::counter_masks && words != CpuidResult{}) {
    put_mask(words.eax, shape.counters);
    put_mask(words.ebx, shape.fixed_counters);
  }
  if (subleaf == subleaf::event_mask)
    words.eax &= ~static_cast<std::uint32_t>(shape.hidden_events.value_or(0));
  return words;
}

CpuidResult for_intel(const PmuShape& shape, CpuidResult words, std::uint32_t number,
                      std::uint32_t subleaf) {
  if (number == leaf::intel_pmu_extension) return for_intel_extension(shape, words, subleaf);
  if (number == leaf::more_features && subleaf == 0 && shape.tsx == 0U) {
    words.ebx &= ~(feature::ebx_lock_elision | feature::ebx_transactions);
  }
  if (number != leaf::intel_pmu) return words;
  put_field(words.eax, 0, 8, shape.version);
  put_field(words.eax, 8, 8, shape.counters);
  put_field(words.eax, 16, 8, shape.width);
  put_field(words.edx, 0, 5, shape.fixed_counters);
  put_field(words.edx, 5, 8, shape.fixed_width);
  // From version 5, a fixed counter also exists if it has its bit in ECX.
  words.ecx &= static_cast<std::uint32_t>(
      low_bits(static_cast<unsigned>(shape.fixed_counters.value_or(32))));
  words.ebx |= static_cast<std::uint32_t>(shape.hidden_events.value_or(0));
  return words;
}

void take_setting(PmuShape& shape, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  const auto* key = std::ranges::find_if(shape_keys, [&](const ShapeKey& one) {
    return strcasecmp(one.name, setting.substr(0, equals).c_str()) == 0;
  });
  if (key == shape_keys.end() || equals == std::string::npos) {
    std::vector<const char*> names;
    for (const ShapeKey& one : shape_keys) names.push_back(one.name);
    throw std::invalid_argument(
        fmt::format("a PMU's shape is a list such as version=1,counters=2, with the keys {}",
                    fmt::join(names, ", ")));
  }
  const bool hex = strncasecmp(&setting[equals + 1], "0x", 2) == 0;
  const char* end = setting.data() + setting.size();
  std::uint64_t value = 0;
  const auto read = std::from_chars(&setting[equals + (hex ? 3 : 1)], end, value, hex ? 16 : 10);
  if (read.ec != std::errc{} || read.ptr != end || value > key->limit) {
    throw std::invalid_argument(fmt::format("'{}' takes a number up to {}", key->name, key->limit));
  }
  shape.*key->member = value;
}

}  // namespace

CpuidResult PmuShape::apply(const Cpuid& offered, std::uint32_t number,
                            std::uint32_t subleaf) const {
  const CpuidResult words = offered(number, subleaf);
  switch (identify_cpu(offered).vendor) {
    case Vendor::amd: return for_amd(*this, offered, words, number);
    case Vendor::intel: return for_intel(*this, words, number, subleaf);
    case Vendor::unknown: break;
  }
  return words;
}

std::string to_text(const PmuShape& shape) {
  std::vector<std::string> settings;
  for (const ShapeKey& key : shape_keys) {
    const PmuShape::Number& value = shape.*key.member;
    if (!value) continue;
    settings.push_back(key.is_bits ? fmt::format("{}={:#x}", key.name, *value)
                                   : fmt::format("{}={}", key.name, *value));
  }
  return fmt::format("{}", fmt::join(settings, ","));
}

PmuShape parse_shape(std::string_view text) {
  PmuShape shape;
  for (const auto setting : std::views::split(text, ',')) {
    take_setting(shape, {setting.begin(), setting.end()});
  }
  return shape;
}

}  // namespace vpmu
