// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/failure.hpp"

#include <algorithm>
#include <cctype>
#include <compare>
#include <cstdint>
#include <cstdlib>
#include <optional>

namespace vpmu {
namespace {

// Cuts `text` at its last `separator`, and returns what followed the separator.
std::optional<std::string_view> cut_last(std::string_view& text, std::string_view separator) {
  const std::size_t at = text.rfind(separator);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view tail = text.substr(at + separator.size());
  text = text.substr(0, at);
  return tail;
}

bool is_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

// An address in the kernel's log, such as ffff888100a3c000, need not start with a decimal digit.
std::size_t size_of_number_at_start_of(std::string_view text) {
  constexpr std::size_t shortest_address = 8;
  const std::size_t size = std::min(text.find_first_not_of("0123456789abcdefx"), text.size());
  return is_digit(text.front()) || size >= shortest_address ? size : 0;
}

std::string without_numbers(std::string_view text) {
  std::string masked;
  while (!text.empty()) {
    const std::size_t size = size_of_number_at_start_of(text);
    masked += size > 0 ? 'N' : text.front();
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return masked;
}

std::optional<std::uint64_t> leading_number(const std::string& text) {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  return std::strtoull(text.c_str(), nullptr, 0);
}

std::partial_ordering direction_of(const Failure& check) {
  const auto observed = leading_number(check.observed);
  const auto expected = leading_number(check.expected);
  if (!observed || !expected) return std::partial_ordering::unordered;
  return observed < expected ? std::partial_ordering::less : std::partial_ordering::greater;
}

}  // namespace

// The message of a failed check looks like this:
//
//   FILE:LINE
//   Value of: SOURCE
//   Expected: CLAIM
//     Actual: step 5, STEP (of type vpmu::Reading), observed X, expected Y, allowed Z
//   NOTE
//   Google Test trace: ...
Failure failure_in_stored_message(std::string_view message) {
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
  } else if (value.starts_with('"')) {  // The value is a complaint that IsNoComplaint() found.
    failure.note.insert(0, value);
  }
  return failure;
}

bool are_alike(const Failure& one, const Failure& other) {
  const auto agree_in = [&](std::string Failure::* field) {
    return without_numbers(one.*field) == without_numbers(other.*field);
  };
  if (!one.is_a_check() || !other.is_a_check()) return agree_in(&Failure::message);
  return agree_in(&Failure::step) && agree_in(&Failure::observed) && agree_in(&Failure::expected) &&
         agree_in(&Failure::note) && direction_of(one) == direction_of(other);
}

}  // namespace vpmu
