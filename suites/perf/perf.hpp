// SPDX-License-Identifier: GPL-2.0-or-later
// What the tests that use the perf probe share.
#pragma once

#include <fmt/core.h>

#include "harness/host/perf/rules.hpp"
#include "suites/common.hpp"

namespace vpmu {

// Its tests use the host's kernel, unless the fixture's Machine runs Linux.
class PerfSuite : public PmuSuite {
 public:
  static constexpr Area area = Area::perf;

 protected:
  void check_prerequisites() override {
    will_use_counters(1);
    if (!in_guest()) {
      require_kvm();
      guest();  // so that the CPU's virtualization is on
    }
    if (!support().has_pmu) throw UnexpectedFault("Linux found no working PMU");
  }

  [[nodiscard]] bool in_guest() const { return info().machine.runs_linux; }

  perf::Subject& subject() {
    if (in_guest() && pool().platform().backend) return pool().linux_guest();
    return this_kernel_;
  }

  const perf::KernelSupport& support() {
    if (!support_) {
      support_ = subject().support();
      support_->beside_mediated_vm = !in_guest() && host_is_mediated();
    }
    return *support_;
  }

  // For an attr that is meant to open.
  void require_rights(const perf::Attr& attr, perf::Scope scope = perf::Scope::task) {
    require_rights_to_try(attr, scope);
    const bool only_mediation_refuses_it =
        perf::expected_errno(attr, support(), scope) !=
        perf::expected_errno(on_host_side(attr), support(), scope);
    require_setup(!only_mediation_refuses_it, "needs enable_mediated_pmu=N, to watch guests");
  }

  // An event of the host's, on the thread of the guest's first vCPU.
  perf::PerfEvent on_vcpu(const perf::Attr& attr, const perf::PerfEvent* leader = nullptr) {
    require_rights({.exclude_guest = attr.exclude_guest});  // the kernel is always watched
    perf::PerfEvent event(attr, {guest().vm().vcpu_thread(0)}, leader);
    require_setup(event.error() != EACCES,
                  "needs the right to watch QEMU: run as root or as its user");
    require_opened(event.error(), attr);
    return event;
  }

  // For an attr that the mediated PMU may refuse.
  void require_rights_to_try(const perf::Attr& attr, perf::Scope scope = perf::Scope::task) {
    if (const auto remedy = perf::missing_right(attr, scope, support()))
      throw Skipped{*remedy, SkipCause::setup};
    if (&subject() != &this_kernel_ || scope == perf::Scope::task || !attr.samples()) return;
    require_dedicated_host("samples whole CPUs");
  }

  // For a test that does not care whether guests are watched: adds exclude_guest if the mediated
  // PMU would refuse the attr without it.
  perf::Attr on_host_side(perf::Attr attr) {
    const bool goes_to_ibs = support().ibs && attr.precise_ip > 0;
    if (support().beside_mediated_vm && !goes_to_ibs) attr.exclude_guest = true;
    return attr;
  }

  void require_host_log() {
    require_setup(pool().host_log && pool().host_log->is_readable(), perf::KernelLog::needs);
  }

  void require_precise_events() {
    const bool is_amd_guest = in_guest() && support().vendor == Vendor::amd;
    require(support().max_precise() > 0,
            is_amd_guest ? "needs PEBS, as KVM never gives a guest IBS" : "needs PEBS or IBS");
  }

  void require_cycles_at(unsigned level, perf::Scope scope = perf::Scope::task) {
    if (!support().lacks_cycles_at(level, scope)) return;
    require_setup(!support().ibs, "needs Linux 6.2, for IBS on a task");
    throw Skipped{"needs PEBS that can sample cycles at that level"};
  }

  // Cycles, unless PEBS can sample only loads at that level, as in a guest from Ice Lake on.
  Event event_to_sample_at(unsigned level, perf::Scope scope = perf::Scope::task) {
    if (support().has_only_loads_at(level)) return Event::loads;
    require_cycles_at(level, scope);
    return Event::cycles;
  }

  // What perf may count for work of so many instructions or branches.
  Estimate through_perf(std::uint64_t events, Seconds time) {
    return pool().overcount().added_to(Tolerances::through_perf(events, time));
  }

  // Runs the probe, and fails the test if the event does not open.
  perf::Measurement run_experiment(const perf::Experiment& request) {
    require_rights(request.attr, request.scope);
    const perf::Measurement outcome = subject().run_experiment(request);
    require_opened(outcome.error, request.attr, request.scope);
    return outcome;
  }

  static void require_opened(int error, const perf::Attr& attr,
                             perf::Scope scope = perf::Scope::task) {
    if (error == 0) return;
    throw UnexpectedFault(fmt::format("{}: observed {}, expected success", to_text(attr, scope),
                                      perf::errno_name(error)));
  }

 private:
  perf::ThisKernel this_kernel_;
  std::optional<perf::KernelSupport> support_;
};

template <typename Test>
struct InGuest : Test {
  using Test::Test;
  static constexpr Machine machine{.runs_linux = true};
};

// Adds the test twice: as HostTopic.Name and as GuestTopic.Name.
template <typename Test>
bool add_on_host_and_guest(const TopicAt& topic, const std::string& name,
                           const std::string& authority, const std::string& summary,
                           const auto&... rest) {
  add_test<Test>({"Host" + topic.name, topic.place}, name, authority, "on the host, " + summary,
                 rest...);
  return add_test<InGuest<Test>>({"Guest" + topic.name, topic.place}, name, authority,
                                 "in a Linux guest, " + summary, rest...);
}

}  // namespace vpmu

// As PMU_TEST, for a behaviour that host and guest must both have.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PERF_TEST(Topic, Name, authority, summary)                                         \
  class Topic##Name##Test : public Topic {                                                 \
    void body() override;                                                                  \
  };                                                                                       \
  [[maybe_unused]] const bool listed##Topic##Name = /* NOLINT */                           \
      ::vpmu::add_on_host_and_guest<Topic##Name##Test>(#Topic, #Name, authority, summary); \
  void Topic##Name##Test::body()
// NOLINTEND(bugprone-macro-parentheses)
