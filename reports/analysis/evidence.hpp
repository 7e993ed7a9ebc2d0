// SPDX-License-Identifier: GPL-2.0-or-later
// What a report keeps of each result. Many runs saw the very same, and only those share a copy.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "harness/results/result.hpp"

namespace vpmu {

struct Evidence {
  std::vector<std::string> messages{};
  std::string known_issue{};
  std::string link{};
  std::string blame{};
  std::vector<CheckResult> findings{};
  std::map<std::string, double> measurements{};
  unsigned repeats = 1;

  static Evidence of(const TestResult& test);
  bool operator==(const Evidence&) const = default;
};

// Numbers texts from 0, which is the empty one. Equal texts get the same number.
class TextTable {
 public:
  TextTable() { add(""); }
  TextTable(const TextTable&) = delete;
  TextTable& operator=(const TextTable&) = delete;
  ~TextTable() = default;

  std::uint32_t add(std::string_view text);
  [[nodiscard]] const std::deque<std::string>& texts() const { return texts_; }

 private:
  std::deque<std::string> texts_;  // which never moves one
  std::unordered_map<std::string_view, std::uint32_t> numbers_;
};

// What the guest ran. Two hosts' reproducers mostly differ in one line, so it is kept in pieces.
struct Listing {
  bool is_reproducer = false;
  std::vector<std::uint32_t> pieces{};  // in EvidenceStore::pieces()

  auto operator<=>(const Listing&) const = default;  // NOLINT: clang-tidy 14 misreads it
};

// What it returns lasts as long as it does.
class EvidenceStore {
 public:
  const Evidence* keep_evidence(const TestResult& test);
  const Listing* keep_listing(const TestResult& test);  // null if the test left none
  std::uint32_t keep_piece(std::string_view text) { return pieces_.add(text); }

  [[nodiscard]] const std::deque<std::string>& pieces() const { return pieces_.texts(); }

 private:
  std::unordered_multimap<std::size_t, Evidence> evidence_;  // by a hash of its words
  std::set<Listing> listings_;
  TextTable pieces_;
};

}  // namespace vpmu
