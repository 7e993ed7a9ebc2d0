// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/suite/fixture.hpp"

#include <fmt/core.h>

#include "harness/guest/probe.hpp"
#include "harness/host/contention.hpp"
#include "harness/reproducer/text.hpp"
#include "harness/suite/reproduction.hpp"

namespace vpmu {

void PmuTest::perform(GuestPool& pool, const TestInfo& info, TestResult& result) {
  pool_ = &pool;
  info_ = &info;
  result_ = &result;
  machine_ = info.machine;
  check_prerequisites();
  body();
}

void PmuTest::require(bool condition, const std::string& reason) {
  if (!condition) throw Skipped{reason};
}

void PmuTest::require_setup(bool condition, const std::string& reason) {
  if (!condition) throw Skipped{reason, SkipCause::setup};
}

void PmuTest::require_vendor(Vendor vendor) {
  require(pmu().vendor == vendor,
          vendor == Vendor::amd ? "needs an AMD PMU" : "needs an Intel PMU");
}

void PmuTest::require_global_control() {
  require(pmu().has_global_control(), "needs Intel's PMU version 2 or AMD's PerfMonV2");
}

void PmuTest::require_forced_emulation() {
  require_kvm();
  require_setup(can_force_emulation(guest()), "needs kvm.force_emulation_prefix=1");
}

const host::Facts& PmuTest::require_kvm() {
  const auto& facts = pool_->platform().kvm_host;
  require(facts.has_value(), "needs KVM");
  return *facts;
}

Guest& PmuTest::guest() {
  if (guest_ == nullptr) guest_ = &pool_->cleared_guest(machine_);
  return *guest_;
}

Guest& PmuTest::fresh_guest() {
  asked_for_a_fresh_guest_ = true;
  return *(guest_ = &pool_->fresh_guest(machine_));
}

void PmuTest::switch_to(const Machine& other) {
  machine_ = other;
  guest_ = nullptr;
  pmu_.reset();
  asked_for_a_fresh_guest_ = false;
  is_replayable_ = true;
}

const Capabilities& PmuTest::pmu() {
  if (!pmu_) pmu_ = pool_->any_guest(machine_).pmu();
  return *pmu_;
}

Observations PmuTest::run(const Program& program, unsigned vcpu) {
  return without_faults(guest().run(program, vcpu));
}

Observations PmuTest::without_faults(Observations seen) {
  if (const auto reading = seen.unexpected_fault()) {
    throw UnexpectedFault(fmt::format("{}: observed {}, expected no fault",
                                      testing::PrintToString(*reading), reading->outcome()));
  }
  return seen;
}

unsigned PmuTest::free_counters() {
  const auto& facts = pool_->platform().kvm_host;
  const unsigned offered = static_cast<unsigned>(pmu().general_list().size());
  return facts ? std::min(offered, host::counters_left_by_host(*facts)) : offered;
}

Guest::History PmuTest::take_history() {
  Guest::History all = borrowed_history_;
  all.append(pool_->take_history());
  return all;
}

void PmuTest::conclude(const std::string& failures) {
  std::vector<Failure> each;
  for (const std::string& line : split(failures, '\n')) each.push_back({.message = line});
  conclude(each);
}

void PmuTest::conclude(const std::vector<Failure>& failures) {
  leave_no_reproducer();
  keep_finding(
      {failures.empty(), failures.empty() ? "no difference" : "a difference", "no difference"});
  for (const Failure& failure : failures) {
    const std::string place = failure.line > 0 ? fmt::format("line {}: ", failure.line) : "";
    result_->add_failure(failure, place + failure.message);
  }
}

void PmuTest::describe_guest_in(Reproducer& reproducer) {
  reproducer.vendor = guest_->pmu().vendor;
  reproducer.new_vcpu = asked_for_a_fresh_guest_;
  reproducer.shape = shape();
}

std::optional<std::string> PmuTest::whole_program(const Guest::History& history,
                                                  const Claims& claims) {
  if (!is_replayable_ || guest_ == nullptr || history.finished.empty()) return std::nullopt;
  auto [reproducer, checks_left_out] = transcript_of(history, claims);
  describe_guest_in(reproducer);
  measure(checks_left_out_name, static_cast<double>(checks_left_out));
  return to_text(reproducer, fmt::format("{}: {}.\n", info_->id(), info_->summary));
}

std::optional<std::string> PmuTest::reproducer(const Guest::History& history,
                                               const Claims& claims) {
  if (!is_replayable_ || guest_ == nullptr) return std::nullopt;
  auto [reproducer, shows_the_failure] = reproduction_of(history, claims);
  if (reproducer.scripts.empty()) return std::nullopt;
  describe_guest_in(reproducer);
  if (shows_the_failure && !reproducer.new_vcpu && !history.unfinished) {
    drop_needless_programs(reproducer, *guest_);
  }
  std::string heading = fmt::format("{}: {}.\n{}\n", info_->id(), info_->summary,
                                    describe(pool_->platform(), is_on_direct_vmm()));
  if (!shows_the_failure) {
    heading += "No step can expect what failed, so a replay shows the readings and passes:\n";
    for (const Finding& finding : result_->findings) {
      if (!finding.right) heading += "  " + to_text(finding) + '\n';
    }
  }
  return to_text(reproducer, heading);
}

}  // namespace vpmu
