// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/failure.hpp"

#include <fmt/core.h>

#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <optional>

namespace vpmu {
namespace {

// Removes from `text` the last `separator` and all after it, and returns the latter.
std::optional<std::string_view> cut_last(std::string_view& text, std::string_view separator) {
  const std::size_t at = text.rfind(separator);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view tail = text.substr(at + separator.size());
  text = text.substr(0, at);
  return tail;
}

bool is_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

std::string without_numbers(std::string_view text) {
  std::string masked;
  while (!text.empty()) {
    const bool is_number = is_digit(text.front());
    masked += is_number ? 'N' : text.front();
    const std::size_t size = is_number ? text.find_first_not_of("0123456789abcdefx") : 1;
    text.remove_prefix(std::min(size, text.size()));
  }
  return masked;
}

std::optional<std::uint64_t> leading_number(const std::string& text) {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  return std::strtoull(text.c_str(), nullptr, 0);
}

}  // namespace

// Such as:
//
//   FILE:LINE
//   Value of: SOURCE
//   Expected: CLAIM
//     Actual: step 5, STEP (of type vpmu::Reading), observed X, expected Y, allowed Z
//   NOTE
//   Google Test trace: ...
Failure failure_in(std::string_view message) {
  std::string_view head = message;
  std::string_view rest = cut_last(head, "\n  Actual: ").value_or("");
  cut_last(rest, "\nGoogle Test trace:");
  std::string_view value = rest.substr(0, rest.find('\n'));
  Failure failure{.note = std::string(rest.substr(std::min(value.size() + 1, rest.size())))};

  std::string_view numbers = cut_last(value, ", observed ").value_or("");
  failure.allowed = cut_last(numbers, ", allowed ").value_or("");
  const auto expected = cut_last(numbers, ", expected ");
  if (!expected) return {.message = std::string(message)};
  failure.expected = *expected;
  failure.observed = numbers;

  if (cut_last(value, " (of type vpmu::Reading)")) {
    failure.step = value.substr(value.find(", ") + 2);
  } else if (value.starts_with('"')) {  // the complaint that IsNoComplaint() found
    failure.note.insert(0, value);
  }
  return failure;
}

std::string kind_of(const Failure& failure) {
  if (!failure.message.empty()) {
    return without_numbers(failure.message.substr(0, failure.message.find_first_of(":\n")));
  }
  const auto observed = leading_number(failure.observed);
  const auto expected = leading_number(failure.expected);
  const char* direction = !observed || !expected ? "" : observed < expected ? "low" : "high";
  return without_numbers(fmt::format("{}|{}|{}|{}|{}", failure.step, failure.observed,
                                     failure.expected, direction, failure.note));
}

}  // namespace vpmu
