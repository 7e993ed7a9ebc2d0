// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/conformance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/sorting.hpp"
#include "harness/base/text.hpp"

namespace vpmu {
namespace {

std::string first_line_of(const CellEvidence& evidence) {
  if (evidence.messages.empty()) return "no reason was given";
  return evidence.messages.front().substr(0, evidence.messages.front().find('\n'));
}

// The summary of a user's own test is the comment at the head of its file, which may say anything.
bool summary_is_a_claim(const Row& row) {
  return !row.summary.empty() && !names_test(own_topic, row.id);
}

std::string sentence_for_error(const Row& row) {
  return summary_is_a_claim(row) ? fmt::format("It could not be judged whether {}.", row.summary)
                                 : fmt::format("{} could not be judged.", row.id);
}

std::string sentence_for_failure(const Row& row) {
  if (summary_is_a_claim(row))
    return fmt::format("{} fails, which checks that {}.", row.id, row.summary);
  return row.summary.empty() ? fmt::format("{} fails.", row.id)
                             : fmt::format("{} fails (\"{}\").", row.id, row.summary);
}

class FeatureJudge {
 public:
  FeatureJudge(const Column& column, const FeatureInfo& feature, std::span<const Row> tests)
      : column_(column), result_{.feature = &feature, .tests = tests} {}

  Conformance judge() && {
    for (const Row& row : result_.tests) take(row, column_.cell(row));
    decide();
    // If the feature is not offered or not tested, the reason already explains its skips.
    if (!result_.reason.empty()) {
      std::erase_if(result_.shortfalls, [](const auto& one) { return one.status == Status::skip; });
    }
    sort_stably(result_.shortfalls, [](const Shortfall& one, const Shortfall& other) {
      return worse_of(one.status, other.status) != other.status;
    });
    return std::move(result_);
  }

 private:
  void take(const Row& row, const Cell& cell) {
    if (!cell.status) return;
    ++result_.ran;
    const Weight weight = row.membership.weight;
    const bool is_basic = weight == Weight::basic || is_for_other_tests();
    if (has_passed(*cell.status)) {
      ++result_.passed;
      is_shown_to_work_ |= is_basic;
    } else if (cell.evidence == nullptr) {
      throw std::logic_error(row.id + " did not pass, and has no evidence");
    } else if (cell.status == Status::skip) {
      if (is_basic) take_skip(row, cell);
    } else if (cell.status == Status::error) {
      note(row, cell, sentence_for_error(row));
    } else {
      has_failed_ = true;
      is_broken_ |= weight != Weight::ordinary;
      const std::string& issue = cell.evidence->known_issue;
      note(row, cell,
           cell.status == Status::known_fail && !issue.empty() ? issue : sentence_for_failure(row));
    }
  }

  void take_skip(const Row& row, const Cell& cell) {
    // A test that the set-up kept from running shows that the guest may still have the feature.
    if (skipped_basic_test_ == nullptr || cell.skip_cause != SkipCause::hardware)
      skipped_basic_test_ = &cell;
    if (cell.skip_cause != SkipCause::setup) return;
    note(row, cell,
         fmt::format("Skipped for the host's set-up: {}.", first_line_of(*cell.evidence)));
  }

  void note(const Row& row, const Cell& cell, const std::string& words) {
    const auto [place, is_new] = shortfall_by_words_.emplace(words, result_.shortfalls.size());
    if (is_new) {
      result_.shortfalls.push_back({*cell.status, on_one_line(words), cell.evidence->link, {}});
    }
    result_.shortfalls[place->second].tests.push_back(&row);
  }

  void decide() {
    const Configuration& configuration = column_.configuration;
    if (is_broken_ || (is_for_other_tests() && has_failed_ && !is_shown_to_work_)) {
      result_.support = Support::broken;
    } else if (configuration.had_no_pmu) {
      result_.reason = "The host could give its guests no PMU.";
    } else if (configuration.extent == Extent::stopped_early) {
      result_.reason = "The run stopped early.";
    } else if (is_shown_to_work_) {
      result_.support = result_.shortfalls.empty() ? Support::works : Support::works_except;
    } else if (skipped_basic_test_ != nullptr) {
      if (skipped_basic_test_->skip_cause == SkipCause::hardware && guest_lacks_it())
        result_.support = Support::not_offered;
      result_.reason = on_one_line(fmt::format("Its basic tests were skipped: {}.",
                                               first_line_of(*skipped_basic_test_->evidence)));
    } else {
      result_.reason =
          result_.ran > 0 ? "None of its basic tests was judged." : "None of its tests ran.";
    }
  }

  // A skip alone does not show that the guest lacks the feature. The test may need more counters,
  // or may know only another kind of branch records.
  [[nodiscard]] bool guest_lacks_it() const {
    const GuestPmu& pmu = column_.configuration.guest_pmu;
    if (const auto version = pmu.find("version"); version != pmu.end() && version->second == 0)
      return true;
    if (result_.feature->advertised_as.empty()) return false;
    const auto advertised = pmu.find(std::string(result_.feature->advertised_as));
    return advertised == pmu.end() || advertised->second == 0;
  }

  [[nodiscard]] bool is_for_other_tests() const { return result_.feature == &other_tests(); }

  const Column& column_;
  Conformance result_;
  std::map<std::string, std::size_t> shortfall_by_words_;
  const Cell* skipped_basic_test_ = nullptr;
  bool is_shown_to_work_ = false;
  bool has_failed_ = false;
  bool is_broken_ = false;
};

}  // namespace

std::vector<Conformance> conformance_of(const Column& column, std::span<const Row> rows) {
  std::vector<Conformance> all;
  for (const FeatureInfo& feature : features()) {
    const std::span<const Row> tests = std::ranges::equal_range(
        rows, &feature, {}, [](const Row& row) { return row.membership.feature; });
    if (&feature == &other_tests() && tests.empty()) continue;
    all.push_back(FeatureJudge(column, feature, tests).judge());
  }
  return all;
}

}  // namespace vpmu
