// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/suite/matchers.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vpmu {
namespace {

constexpr std::ptrdiff_t right_findings_kept = 2;
constexpr std::ptrdiff_t wrong_findings_kept = 8;
std::vector<Finding> findings;
Claims claims;
std::optional<ExplainedCheck> explained_check;

// Of several claims on one reading, the first that it does not meet is kept.
void note_claim(const Reading& reading, const Expectation& expected) {
  Expectation& kept = claims.of_readings.emplace(reading.serial, expected).first->second;
  if (kept.is_met_by(reading)) kept = expected;
}

Finding about(const Reading& reading, bool right, const std::string& expected) {
  return {right, reading.outcome(), expected, "", to_text(reading.step)};
}

enum class Claim { exactly, nothing, either, at_least };

Finding judge_count(const Reading& reading, Claim claim) {
  if (reading.fault() || reading.expected) note_claim(reading, {Expectation::Kind::count});
  if (reading.fault()) return about(reading, false, "a count");
  const auto& expected = reading.expected;
  if (!expected || (expected->open_ended && claim != Claim::at_least) ||
      (claim != Claim::either && (expected->events.nominal == 0) != (claim == Claim::nothing))) {
    throw std::logic_error("the test's claim does not follow from its program at " +
                           testing::PrintToString(reading));
  }
  const Estimate& events = expected->events;
  const std::uint64_t observed = expected->events_in(reading.value());
  // Half the counter's range is far enough to tell a large count from a negative one.
  const std::uint64_t high = claim == Claim::at_least ? expected->max_value / 2 : events.high();
  Finding finding{
      reading.value() <= expected->max_value && observed >= events.low() && observed <= high,
      fmt::format("{} {}", observed, name_of(expected->event)), std::to_string(events.nominal),
      fmt::format("{} {}", events.low(),
                  claim == Claim::at_least ? "or more" : fmt::format("to {}", high)),
      to_text(reading.step)};
  if (!finding.right) {
    finding.allowed +=
        fmt::format(" (the counter went from {:#x} to {:#x})", expected->base, reading.value());
  }
  return finding;
}

Check<Reading> meets(const std::string& claim, const Expectation& expected,
                     const std::string& in_words) {
  return {claim, [=](const Reading& reading) {
            note_claim(reading, expected);
            return about(reading, expected.is_met_by(reading), in_words);
          }};
}

Check<Reading> has_bits(std::uint64_t mask, std::uint64_t bits, const std::string& expected) {
  return meets("reads " + expected, Expectation::bits(mask, bits), expected);
}

Check<std::uint64_t> in_range(std::uint64_t low, std::uint64_t high, const std::string& expected,
                              const std::string& allowed = "") {
  return {"is " + expected, [=](std::uint64_t value) {
            const bool right = value >= low && value <= high;
            if (!right)
              claims.unmet_of_numbers.push_back(
                  {value, Expectation::between(low, high), Reading::next_serial()});
            return Finding{right, std::to_string(value), expected, allowed};
          }};
}

}  // namespace

std::vector<Finding> take_findings() { return std::exchange(findings, {}); }

Claims take_claims() { return std::exchange(claims, {}); }

void keep_explained_check(const Finding& finding, std::string step, std::string complaint) {
  explained_check = {{.step = std::move(step),
                      .observed = finding.observed,
                      .expected = finding.expected,
                      .allowed = finding.allowed,
                      .note = std::move(complaint)},
                     to_text(finding)};
}

std::optional<ExplainedCheck> take_explained_check() { return std::exchange(explained_check, {}); }

bool has_found_a_fault() { return !std::ranges::all_of(findings, &Finding::right); }

void keep_finding(Finding finding) {
  ++claims.checks;
  if (std::ranges::count(findings, finding.right, &Finding::right) <
      (finding.right ? right_findings_kept : wrong_findings_kept)) {
    findings.push_back(std::move(finding));
  }
}

std::string to_text(const Finding& finding) {
  return fmt::format("observed {}, expected {}{}{}", finding.observed, finding.expected,
                     finding.allowed.empty() ? "" : ", allowed ", finding.allowed);
}

Check<Reading> CountedExactly() {
  return {"holds the count that the program retired",
          [](const Reading& reading) { return judge_count(reading, Claim::exactly); }};
}

Check<Reading> CountedNothing() {
  return {"has not counted",
          [](const Reading& reading) { return judge_count(reading, Claim::nothing); }};
}

Check<Reading> FollowsItsProgram() {
  return {"holds the count that the program retired",
          [](const Reading& reading) { return judge_count(reading, Claim::either); }};
}

Check<Reading> CountedAtLeastThat() {
  return {"holds at least the count that the program retired",
          [](const Reading& reading) { return judge_count(reading, Claim::at_least); }};
}

Check<Reading> Reads(std::uint64_t value) {
  return has_bits(low_bits(64), value, fmt::format("{:#x}", value));
}

Check<Reading> HasBits(std::uint64_t mask, std::uint64_t bits) {
  return has_bits(mask, bits, fmt::format("{:#x} within the mask {:#x}", bits, mask));
}

Check<Reading> HasBitsSet(std::uint64_t bits) {
  return has_bits(bits, bits, fmt::format("bits {:#x} set", bits));
}

Check<Reading> HasBitsClear(std::uint64_t bits) {
  return has_bits(bits, 0, fmt::format("bits {:#x} clear", bits));
}

Check<Reading> Faults() { return meets("raises #GP", {Expectation::Kind::fault}, "#GP"); }

Check<Reading> DoesNotFault() {
  return meets("does not fault", {Expectation::Kind::no_fault}, "no fault");
}

Check<Reading> SawPmis(std::uint64_t count) {
  return {fmt::format("{} PMIs so far", count), [count](const Reading& reading) {
            if (reading.step.op != Op::count_pmis) throw std::logic_error("not a count of PMIs");
            note_claim(reading, Expectation::between(count, count));
            return Finding{reading.value() == count, fmt::format("{} PMIs", reading.value()),
                           std::to_string(count)};
          }};
}

Check<std::uint64_t> Is(std::uint64_t expected) {
  return in_range(expected, expected, std::to_string(expected));
}

Check<std::uint64_t> IsWithin(const Estimate& estimate) {
  return in_range(estimate.low(), estimate.high(), std::to_string(estimate.nominal),
                  fmt::format("{} to {}", estimate.low(), estimate.high()));
}

Check<std::string> IsNoComplaint() {
  return {"no complaint", [](const std::string& text) {
            return Finding{text.empty(), text.empty() ? "nothing wrong" : "a fault",
                           "nothing wrong"};
          }};
}

Check<std::uint64_t> IsAtLeast(std::uint64_t low) {
  return in_range(low, low_bits(64), fmt::format("{} or more", low));
}

Check<std::uint64_t> IsBetween(std::uint64_t low, std::uint64_t high) {
  return in_range(low, high, fmt::format("{} to {}", low, high));
}

}  // namespace vpmu
