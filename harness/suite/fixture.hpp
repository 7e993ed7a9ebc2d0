// SPDX-License-Identifier: GPL-2.0-or-later
// What a suite includes: the base of all fixtures, and PMU_TEST.
#pragma once

#include "harness/reproducer/reproducer.hpp"
#include "harness/suite/former_names.hpp"
#include "harness/suite/guest_pool.hpp"
#include "harness/suite/matchers.hpp"

namespace vpmu {

// Ends a test as failed.
class UnexpectedFault : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class PmuTest {
 public:
  // A topic's fixture declares these again to choose other values.
  static constexpr Area area = Area::msr;
  static constexpr HostSetup host = HostSetup::standard;
  static constexpr Machine machine{};

  PmuTest() = default;
  PmuTest(const PmuTest&) = delete;
  PmuTest& operator=(const PmuTest&) = delete;
  virtual ~PmuTest() = default;

  void perform(GuestPool& pool, const TestInfo& info, TestResult& result);

 protected:
  // What all tests of a topic need.
  virtual void check_prerequisites() {}
  virtual void body() = 0;

  // Skips the test unless `condition` holds. Say what is needed: "needs fixed counters".
  static void require(bool condition, const std::string& reason);
  // The same where the hardware is able, and the host's set-up is in the way. Name the remedy.
  static void require_setup(bool condition, const std::string& reason);
  void require_vendor(Vendor vendor);
  void require_global_control();
  void require_forced_emulation();
  const host::Facts& require_kvm();

  // The test's guest, with all counters off and zero and the global control open.
  Guest& guest();

  // Call before guest() to get one whose PMU nothing has written to.
  Guest& fresh_guest();

  // From here on, the test's guest is one of this kind. What the last one ran is forgotten.
  void switch_to(const Machine& other);

  const Capabilities& pmu();
  Program program() { return Program(pmu()); }

  // A fault that the program did not allow for ends the test.
  Observations run(const Program& program, unsigned vcpu = 0);
  static Observations without_faults(Observations seen);

  // For what the architecture leaves open: kept in the results, and not judged.
  void measure(const std::string& name, double value) { result_->measurements[name] = value; }

  void keep_evidence(const std::string& file_name, const std::string& text) {
    result_->evidence[file_name] = text;
  }

  // For a test that does more than its programs show, so that they alone would not repeat it.
  void leave_no_reproducer() { is_replayable_ = false; }

  // For a test that uses no matchers. It passes if there are no failures. In the first form, each
  // line is one. In the second, each is shown by its `message`, after its line if it has one.
  void conclude(const std::string& failures);
  void conclude(const std::vector<Failure>& failures);

  // How many events late a PMI may come on this CPU.
  std::uint64_t skid() { return pool_->tolerances().skid; }

  // How many events past 0 a counter may need before it flags its overflow.
  std::uint64_t overflow_lag() { return pool_->tolerances().overflow_lag; }

  // How many general counters the host's own perf leaves to the guest.
  unsigned free_counters();

  // For a test that uses counters through perf: skips it if the host leaves too few.
  void will_use_counters(unsigned count) { pool_->contention().require(count); }

  // Runs `experiment` once for all tests of the topic.
  template <typename Experiment>
  const auto& once_for_topic(Experiment experiment) {
    using Kept = std::pair<decltype(experiment()), Guest::History>;
    std::any& kept = pool_->experiments[info_->topic];
    if (!kept.has_value()) {
      auto outcome = experiment();
      kept = Kept(std::move(outcome), pool_->take_history());
    }
    borrowed_history_ = std::any_cast<Kept&>(kept).second;
    return std::any_cast<Kept&>(kept).first;
  }

  GuestPool& pool() { return *pool_; }
  [[deprecated("use pool()")]] GuestPool& bench() { return pool(); }
  [[nodiscard]] const Settings& settings() const { return pool_->platform().settings; }
  [[nodiscard]] const TestInfo& info() const { return *info_; }
  [[nodiscard]] bool is_on_direct_vmm() const {
    return machine_.direct || pool_->platform().is_direct();
  }
  // Empty unless the test or the user has chosen one.
  [[nodiscard]] const PmuShape& shape() const {
    return machine_.shape != PmuShape{} ? machine_.shape : pool_->platform().domain.shape;
  }

 public:
  // Every program that this test has run.
  Guest::History take_history();

  // Writes a reproducer for a failed test. It may run more programs, and so throw VmDied.
  std::optional<std::string> reproducer(const Guest::History& history, const Claims& claims);

  // All that the test ran, as a reproducer. Nothing if it does more than its programs show.
  std::optional<std::string> whole_program(const Guest::History& history, const Claims& claims);

 private:
  void describe_guest_in(Reproducer& reproducer);

  GuestPool* pool_ = nullptr;
  const TestInfo* info_ = nullptr;
  TestResult* result_ = nullptr;
  Machine machine_;
  Guest* guest_ = nullptr;
  bool asked_for_a_fresh_guest_ = false;
  bool is_replayable_ = true;
  std::optional<Capabilities> pmu_;
  Guest::History borrowed_history_;
};

// A topic's name, which knows where it was written.
struct TopicAt {
  // NOLINTNEXTLINE(modernize-pass-by-value): most callers give a literal
  TopicAt(const std::convertible_to<std::string> auto& text,
          std::source_location where = std::source_location::current())
      : name(text), place(where) {}

  std::string name;
  std::source_location place;
};

// For a family of tests that differ in the arguments of their fixture's constructor.
template <typename Test>
bool add_test(TopicAt topic, std::string name, std::string authority, std::string summary,
              auto... arguments) {
  return add_to_catalogue(
      {std::move(topic.name), std::move(name), std::move(authority), std::move(summary), Test::area,
       Test::host, Test::machine, [=] { return std::make_unique<Test>(arguments...); }},
      topic.place);
}

}  // namespace vpmu

// Defines the test Topic.Name. `Topic` is its fixture; `authority` says who demands the behaviour.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PMU_TEST(Topic, Name, authority, summary)                                                 \
  class Topic##Name##Test final : public Topic {                                                  \
    void body() override;                                                                         \
    static std::unique_ptr<PmuTest> make() { return std::make_unique<Topic##Name##Test>(); }      \
    static inline const bool listed =                                                             \
        ::vpmu::add_to_catalogue({#Topic, #Name, authority, summary, area, host, machine, make}); \
  };                                                                                              \
  void Topic##Name##Test::body()
// NOLINTEND(bugprone-macro-parentheses)
