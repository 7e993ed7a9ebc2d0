// GoogleTest's output and exit status are never used. They call a run a success if it was skipped,
// or if it matched no test.
#include "harness/run/session.hpp"

#include <fmt/core.h>
#include <gtest/gtest-spi.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "harness/base/errors.hpp"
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

// After the last test the guests stop, so that a warning as KVM tears them down is seen too.
enum class Last { no, yes };

TestResult run_once(GuestPool& pool, const TestInfo& info, TestResult result, Last last) {
  const std::unique_ptr<PmuTest> test = info.make();
  testing::TestPartResultArray parts;
  const testing::ScopedFakeTestPartResultReporter reporter(&parts);
  verdict::Attempt attempt;
  bool usable = try_to([&] { test->perform(pool, info, result); }, attempt, result);
  collect_checks(parts, result, attempt.skipped);
  result.findings = take_findings();
  const Guest::History history = test->take_history();
  const Claims claims = take_claims();
  if (attempt.fatal || !result.messages.empty()) {
    attempt.contention = pool.contention().arose_during_test();
    if (info.area == Area::msr && !add_reproducer(*test, history, claims, result)) usable = false;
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
    result.evidence["programs.txt"] = history.listings;
  }
  return result;
}

// It runs as often as the user asked, and never "until it passes".
TestResult run_repeatedly(GuestPool& pool, const TestInfo& info, const TestResult& blank,
                          Last last) {
  const unsigned runs = pool.platform().settings.repeat;
  const auto run = [&](unsigned number) {
    return run_once(pool, info, blank, number == runs ? last : Last::no);
  };
  TestResult result = run(1);
  for (unsigned number = 2; number <= runs && result.status != Status::skip; ++number) {
    pool.experiments.erase(info.topic);
    verdict::add_repeat(result, run(number));
  }
  return result;
}

GuestPmu as_numbers(const Capabilities& pmu) {
  const auto flag = [](bool present) { return present ? 1U : 0U; };
  return {{"version", pmu.version},
          {"general_counters", pmu.general_counters},
          {"general_width", pmu.general_width},
          {"fixed_counters", pmu.fixed_counters},
          {"fixed_width", pmu.fixed_width},
          {"architectural_events", static_cast<unsigned>(std::popcount(pmu.architectural_events))},
          {"full_width_writes", flag(pmu.has_full_width_aliases())},
          {"lbr", flag(pmu.lbr_format() != 0)},
          {"pebs_format", pmu.pebs_format()}};
}

class Session {
 public:
  Session(const Platform& platform, const Job& job, Listener& listener)
      : pool_(platform), job_(job), listener_(listener) {
    if (!pool_.host_log || pool_.host_log->is_readable()) return;
    listener.warn(fmt::format("the kernel's log was not checked: that {}", perf::KernelLog::needs));
  }

  void run(const TestInfo& info) {
    if (stopped_by_) return;
    try {
      if (finished_ == 0) boot_first_guest(info);
      const TestResult blank = job_.blank_result(info);
      listener_.test_started(blank);
      const Clock::time_point started = Clock::now();
      const Last last = finished_ + 1 == job_.test_ids.size() ? Last::yes : Last::no;
      TestResult result = run_repeatedly(pool_, info, blank, last);
      result.seconds = std::round(Seconds(Clock::now() - started).count() * 1000) / 1000;
      listener_.test_finished(result);
      ++finished_;
    } catch (...) {
      stopped_by_ = std::current_exception();
    }
  }

  void confirm_all_ran() const {
    if (stopped_by_) std::rethrow_exception(stopped_by_);
    if (finished_ != job_.test_ids.size()) {
      throw std::logic_error(
          fmt::format("GoogleTest ran {} of {} tests", finished_, job_.test_ids.size()));
    }
  }

 private:
  // If the VMM can start no guest at all, the run stops. That is not a failure of each test.
  void boot_first_guest(const TestInfo& first) {
    if (!pool_.platform().backend) return;
    try {
      const Machine plain{.vcpus = first.machine.vcpus};
      const Capabilities& pmu = pool_.any_guest(plain).pmu();
      listener_.guest_found(job_.guest_cpu, as_numbers(pmu));
      for (const std::string& feature : features_beyond_the_suites(pmu)) {
        listener_.warn("the guest's PMU is newer than this suite, which does not test its " +
                       feature);
      }
    } catch (const VmmError& error) {
      throw SetupError("{}", error.what());
    } catch (const VmDied&) {
      return;  // each test will report it
    }
  }

  GuestPool pool_;
  const Job& job_;
  Listener& listener_;
  std::size_t finished_ = 0;
  std::exception_ptr stopped_by_;
};

class Adapter : public testing::Test {
 public:
  explicit Adapter(std::function<void()> body) : body_(std::move(body)) {}
  void TestBody() override { body_(); }

 private:
  std::function<void()> body_;
};

// Overrides the GTEST_* variables, which a CI job sets for other programs. GoogleTest cannot
// unregister a test, so each session's tests get a prefix of their own, which is returned.
std::string start_googletest() {
  static unsigned sessions = 0;
  std::string prefix = fmt::format("{}/", ++sessions);
  GTEST_FLAG_SET(filter, prefix + '*');
  GTEST_FLAG_SET(output, "");
  GTEST_FLAG_SET(repeat, 1);
  GTEST_FLAG_SET(shuffle, false);
  GTEST_FLAG_SET(fail_fast, false);
  GTEST_FLAG_SET(break_on_failure, false);
  GTEST_FLAG_SET(throw_on_failure, false);
  testing::InitGoogleTest();
  auto& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  return prefix;
}

}  // namespace

void ignore_googletest_sharding() {
  for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"}) unsetenv(name);
}

void run_session(const Platform& platform, const Job& job, Listener& listener) {
  const std::string prefix = start_googletest();
  Session session(platform, job, listener);
  const std::vector<TestInfo> tests = job.tests();
  for (const TestInfo& test : tests) {
    const auto body = [&] { session.run(test); };
    testing::RegisterTest((prefix + test.topic).c_str(), test.name.c_str(), nullptr, nullptr,
                          __FILE__, __LINE__, [body] { return new Adapter(body); });
  }
  std::ignore = RUN_ALL_TESTS();
  session.confirm_all_ran();
}

}  // namespace vpmu
