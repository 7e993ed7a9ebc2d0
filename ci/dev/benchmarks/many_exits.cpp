// SPDX-License-Identifier: GPL-2.0-or-later
// This benchmark measures the memory that counting exits takes, as the events grow a hundredfold.
//
//   benchmark-many-exits           feeds ten million made-up events to the tally
//   benchmark-many-exits EVENTS    traces real events, and so must run in the lab
#include <fmt/core.h>

#include <future>

#include "harness/base/supervisor.hpp"
#include "harness/guest/agent/guest.hpp"
#include "harness/guest/vm/libvirt/connection.hpp"
#include "harness/host/trace/exit_tracer.hpp"

namespace vpmu {
namespace {

trace::ExitReport tally_made_up_exits(std::uint64_t exits) {
  constexpr std::array reasons{"hlt", "cpuid", "msr"};
  constexpr unsigned vcpus = 64;
  trace::ExitTally tally([](pid_t thread) { return host::VmProcess{thread / 8, "vm"}; });
  for (std::uint64_t index = 0; index < exits; ++index) {
    const auto vcpu = static_cast<unsigned>(index % vcpus);
    const trace::Nanoseconds time(2 * index);
    tally.exited(static_cast<pid_t>(vcpu), vcpu, reasons.at(index % reasons.size()), time);
    tally.entered(static_cast<pid_t>(vcpu), time + 1ns);
  }
  return tally.report();
}

trace::ExitReport trace_real_exits(std::uint64_t exits) {
  libvirt::set_environment();
  Guest guest(*open_backend({}), agent_vm());
  trace::ExitTracer tracer({.pids = {guest.vm().process().pid()}});
  std::atomic<bool> finished = false;
  auto reader = std::async(std::launch::async,
                           [&] { return tracer.finish_when([&] { return finished.load(); }); });
  guest.run(Program().loop(exits, Body::cpuid));
  finished = true;
  return reader.get();
}

int measure(std::uint64_t events, trace::ExitReport (*count)(std::uint64_t exits)) {
  for (const std::uint64_t exits : {events / 200, events / 2}) {
    const trace::ExitReport report = count(exits);
    fmt::print("{} events, {} lost; peak memory:{}\n", report.events, report.lost_events,
               process_status(getpid(), "VmHWM"));
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace vpmu

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace vpmu;
  return supervise([&] {
    return argc > 1 ? measure(std::stoul(argv[1]), trace_real_exits)
                    : measure(10'000'000, tally_made_up_exits);
  });
}
