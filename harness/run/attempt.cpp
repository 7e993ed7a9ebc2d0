// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/run/attempt.hpp"

#include <fmt/core.h>
#include <gtest/gtest-spi.h>

#include <ranges>

#include "harness/run/verdict.hpp"
#include "harness/suite/fixture.hpp"
#include "harness/suite/reproduction.hpp"

namespace vpmu {
namespace {

// Newer releases of GoogleTest end it with a newline, which known issues would then have to match.
std::string text_of(const testing::TestPartResult& part) {
  const std::string text = part.summary();
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

// Adds GoogleTest's failures and skips to `result`.
void collect_checks(const testing::TestPartResultArray& parts, TestResult& result,
                    std::optional<Skipped>& skipped) {
  for (int index = 0; index < parts.size(); ++index) {
    const testing::TestPartResult& part = parts.GetTestPartResult(index);
    if (part.skipped()) skipped = Skipped{text_of(part)};
    if (part.failed()) {
      result.messages.push_back(
          fmt::format("{}:{}\n{}", part.file_name(), part.line_number(), text_of(part)));
    }
  }
}

// Returns whether the guest can still be used. If this fails, the test keeps its verdict.
bool add_reproducer(PmuTest& test, const Guest::History& history, const Claims& claims,
                    TestResult& result) {
  try {
    if (const auto text = test.reproducer(history, claims))
      result.evidence[reproducer_file_name] = *text;
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void add_warnings(const char* kernel, const std::string& warnings, TestResult& result) {
  constexpr std::size_t most_kept = 10;
  const std::vector<std::string> lines = split(warnings, '\n');
  for (const std::string& line : lines | std::views::take(most_kept)) {
    result.messages.push_back(fmt::format("{} kernel warned: {}", kernel, line));
  }
}

// Notes in `attempt` what cut `work` short. Returns whether the guests can still be used.
bool try_to(const std::function<void()>& work, verdict::Attempt& attempt, TestResult& result) {
  try {
    work();
  } catch (const Skipped& skip) {
    attempt.skipped = skip;
  } catch (const Unsupported& missing) {
    attempt.skipped = {missing.what(), SkipCause::setup};
  } catch (const UnexpectedFault& fault) {
    attempt.fatal = fault.what();
  } catch (const VmDied& death) {
    attempt.fatal = death.what();
    result.evidence.insert(death.evidence().begin(), death.evidence().end());
    return false;
  } catch (const std::exception& exception) {
    attempt.error = exception.what();
    return false;
  }
  return true;
}

void keep_programs(PmuTest& test, const TestInfo& info, const Guest::History& history,
                   const Claims& claims, TestResult& result) {
  result.evidence[listings_file_name] = history.listings;
  if (!is_replayable(info.area)) return;
  if (const auto text = test.whole_program(history, claims))
    result.evidence[whole_program_file_name] = *text;
}

TestResult run_once(GuestPool& pool, const TestInfo& info, TestResult result, Last last,
                    trace::TimelineTracer* tracer) {
  if (tracer != nullptr) tracer->begin();
  const std::unique_ptr<PmuTest> test = info.make();
  testing::TestPartResultArray parts;
  const testing::ScopedFakeTestPartResultReporter reporter(&parts);
  verdict::Attempt attempt;
  bool usable = try_to([&] { test->perform(pool, info, result); }, attempt, result);
  collect_checks(parts, result, attempt.skipped);
  result.findings = take_findings();
  const Guest::History history = test->take_history();
  const Claims claims = take_claims();
  const std::string timeline =
      tracer != nullptr && (attempt.fatal || !result.messages.empty()) ? tracer->timeline() : "";
  if (pool.platform().settings.keeps_programs) keep_programs(*test, info, history, claims, result);
  if (attempt.fatal || !result.messages.empty()) {
    attempt.contention = pool.contention().arose_during_test();
    if (is_replayable(info.area) && !add_reproducer(*test, history, claims, result)) usable = false;
    pool.take_history();
  }
  const bool was_cut_short = pool.contention().end_test();  // another vCPU may still be busy
  const auto tidy_up = [&] {
    add_warnings("the guest's", pool.take_guest_warnings(), result);
    pool.end_test(!was_cut_short);
  };
  if (!usable || !try_to(tidy_up, attempt, result) || last == Last::yes) pool.stop_guests();
  throw_if_interrupted();  // Ctrl-C may be what ended the guest
  if (pool.host_log) add_warnings("the host's", pool.host_log->take_warnings(), result);

  verdict::settle_attempt(result, attempt);
  if (fails_the_run(result.status) && !history.listings.empty()) {
    result.evidence[listings_file_name] = history.listings;
  }
  // A kernel's warning fails the test only now, and then the timeline also has the clean-up.
  if (fails_the_run(result.status) && tracer != nullptr)
    result.evidence[timeline_file_name] = timeline.empty() ? tracer->timeline() : timeline;
  return result;
}

}  // namespace

TestResult run_test(GuestPool& pool, const TestInfo& info, const TestResult& blank, Last last,
                    trace::TimelineTracer* tracer) {
  const unsigned runs = pool.platform().settings.repeat;
  const auto run = [&](unsigned number) {
    return run_once(pool, info, blank, number == runs ? last : Last::no, tracer);
  };
  TestResult result = run(1);
  for (unsigned number = 2; number <= runs && result.status != Status::skip; ++number) {
    pool.experiments.erase(info.topic);
    verdict::add_repeat(result, run(number));
  }
  return result;
}

}  // namespace vpmu
