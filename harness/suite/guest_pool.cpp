// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/suite/guest_pool.hpp"

#include <algorithm>

#include "harness/guest/probe.hpp"

namespace vpmu {

GuestPool::GuestPool(Platform platform)
    : host_log(platform.host_log),
      platform_(std::move(platform)),
      contention_(platform_.kvm_host) {}

VmBackend& GuestPool::backend_for(const Machine& machine) {
  if (!machine.direct) return *platform_.backend;
  if (platform_.direct_backend) return *platform_.direct_backend;
  if (!platform_.kvm_host) throw Skipped{"needs KVM"};
  throw Skipped{"needs the right to /dev/kvm: join the group kvm", SkipCause::setup};
}

std::unique_ptr<Guest> GuestPool::boot(const Machine& machine) {
  // A guest that hangs at boot costs a minute, so later tests get the same verdict at once.
  for (const auto& [failed, death] : failed_boots_) {
    if (failed == machine) std::rethrow_exception(death);
  }
  VmSpec spec = platform_.domain;
  spec.vcpus = machine.vcpus;
  spec.pmu = machine.pmu;
  if (!machine.cpu_model.empty()) spec.cpu_model = machine.cpu_model;
  spec.migratable = machine.migratable;
  if (machine.shape != PmuShape{} || !machine.pmu) spec.shape = machine.shape;
  try {
    auto guest =
        std::make_unique<Guest>(backend_for(machine), spec, tolerances_.value_or(Tolerances{}));
    guest->on_counters_used = [this](unsigned counters) { contention_.require(counters); };
    guest->on_start = on_program_start;
    return guest;
  } catch (const VmDied&) {
    failed_boots_.emplace_back(machine, std::current_exception());
    throw;
  }
}

Guest& GuestPool::any_guest(const Machine& machine) {
  if (!shared_ || shared_machine_ != machine) {
    shared_ = nullptr;
    shared_ = boot(machine);
    shared_machine_ = machine;
  }
  return *shared_;
}

const Tolerances& GuestPool::tolerances() {
  if (tolerances_) return *tolerances_;
  const auto& host = platform_.kvm_host;
  if (host && host::why_guests_get_no_pmu(*host)) return tolerances_.emplace();
  const bool shared_will_do = shared_ && shared_machine_.pmu && shared_machine_.shape == PmuShape{};
  Guest& guest = shared_will_do ? *shared_ : any_guest({.direct = shared_machine_.direct});
  const CpuIdentity& cpu = host ? host->cpu : guest.cpu();
  const CountedEntries seen =
      Tolerances::may_count_entries(cpu) ? probe_counted_entries(guest) : CountedEntries::none;
  guest.take_history();
  Tolerances& found =
      tolerances_.emplace(Tolerances::for_host(cpu, seen, host && host->is_mediated()));
  if (const auto& emulated = platform_.settings.emulated_cpu) {
    found.skid = std::min(found.skid, emulated->max_skid);
    if (!emulated->overflows_late) found.overflow_lag = 0;
  }
  found.skid = platform_.tolerance.skid.value_or(found.skid);
  found.overcount = overcount();
  return found;
}

void GuestPool::clear_pmu(Guest& guest) {
  guest.use_tolerances(tolerances());
  for (unsigned vcpu = 0; vcpu < guest.vcpus(); ++vcpu)
    guest.run(guest.program().clear_pmu(), vcpu);
  guest.take_history();
}

Guest& GuestPool::cleared_guest(const Machine& machine) {
  if (machine.pmu) any_guest(machine);  // which then serves for the probe too
  tolerances();
  clear_pmu(any_guest(machine));
  return *shared_;
}

Guest& GuestPool::fresh_guest(const Machine& machine) {
  const Tolerances& known = tolerances();
  if (shared_ && !(shared_->is_untouched() && shared_->vm().is_reusable())) shared_ = nullptr;
  any_guest(machine).use_tolerances(known);
  return *shared_;
}

Guest& GuestPool::extra_guest(const Machine& machine) {
  tolerances();
  Guest& guest = *extras_.emplace_back(boot(machine));
  clear_pmu(guest);
  return guest;
}

LinuxGuest& GuestPool::linux_guest() {
  if (failed_linux_boot_) std::rethrow_exception(failed_linux_boot_);
  if (linux_) return *linux_;
  try {
    VmSpec spec = platform_.domain;
    skip_if_missing([&] { platform_.load_linux(spec); });
    return *(linux_ = std::make_unique<LinuxGuest>(*platform_.backend, spec));
  } catch (...) {
    failed_linux_boot_ = std::current_exception();
    throw;
  }
}

Guest::History GuestPool::take_history() {
  Guest::History all = shared_ ? shared_->take_history() : Guest::History{};
  for (const auto& guest : extras_) {
    const Guest::History history = guest->take_history();
    all.listings += "# another VM\n" + history.listings;
    all.peak_counters = std::max(all.peak_counters, history.peak_counters);
  }
  return all;
}

void GuestPool::stop_guests() {
  const auto stop = [](auto& guest) {
    if (!guest) return;
    guest->vm().kill();
    guest = nullptr;
  };
  std::ranges::for_each(extras_, stop);
  extras_.clear();
  stop(shared_);
  stop(linux_);
}

void GuestPool::end_test(bool keep_shared_guests) {
  if (!keep_shared_guests) return stop_guests();
  extras_.clear();
  if (shared_ && !shared_->vm().is_reusable()) shared_ = nullptr;
  if (shared_) shared_->vm().unpin_all();
  if (linux_) linux_->vm().unpin_all();
}

}  // namespace vpmu
