// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/trace/timeline.hpp"

#include <fmt/core.h>

#include "harness/base/testing/support.hpp"

namespace vpmu::trace {
namespace {

TracedProgram traced(const Program& program) {
  const MachineCode code = compile(program, 0);
  return {program.steps(), code.steps,
          protocol::address_of(protocol::Region::code, 0) + code.bytes.size()};
}

std::string event_at(unsigned microseconds, const std::string& text) {
  return fmt::format("       CPU 0/KVM-91      [000] d....    12.{:06}: {}\n", microseconds, text);
}

std::string exit_at(unsigned microseconds, const char* reason, std::uint64_t address) {
  return event_at(microseconds,
                  fmt::format("kvm_exit: vcpu 0 reason {} rip {:#x} info1 0x0", reason, address));
}

TEST(Timelines, PutEachEventBelowTheStepThatCausedIt) {
  const TracedProgram clearing = traced(Program().mask_pmi().write(amd::core_selector(0), 0));
  const TracedProgram test = traced(Program()
                                        .nops(3)
                                        .write(amd::core_counter(0), 5)
                                        .loop(100)
                                        .count_pmis()
                                        .on_pmi(Program().read_lvt()));
  const std::string trace =
      "# tracer: nop\n" + event_at(1, "tracing_mark_write: program 1") +
      event_at(2, "kvm_msr: msr_write c0010200 = 0x0") +
      event_at(3, "tracing_mark_write: program 2") + exit_at(4, "io", 0x10'0000) +
      exit_at(10, "msr", test.code[1].end - 6) +
      event_at(11, "perf_event_period: (perf_event_period+0x0/0xf0) period=1001000") +
      event_at(12, "kvm_msr: msr_write c0010201 = 0x5 (#GP)") +
      exit_at(20, "interrupt", test.code[2].branch_to) +
      exit_at(21, "interrupt", test.code[2].branch_from) +
      exit_at(30, "npf", test.handler_end - 12);
  EXPECT_EQ(timeline_of({clearing, test}, trace, {{12'000'025, "WARNING: here"}}),
            R"(program 1 clears the PMU
program 2
  nops 3
  wrmsr PERF_CTR0 0x5
    0.000000  exit msr
    0.000001  perf_event_period period=1001000
    0.000002  msr_write PERF_CTR0 = 0x5 (#GP)
  loop 100
    0.000010  exit interrupt (2 times)
    0.000015  kernel log: WARNING: here
    0.000020  exit npf, in the PMI handler
  count-pmis
)");
}

TEST(Timelines, KeepTheEndsOfALongStep) {
  const TracedProgram test = traced(Program().loop(1000, Body::cpuid));
  std::string trace = event_at(0, "tracing_mark_write: program 1");
  for (unsigned turn = 1; turn <= 1000; ++turn)
    trace += exit_at(turn, turn % 2 == 0 ? "even" : "odd", test.code[0].branch_to);
  EXPECT_THAT(timeline_of({test}, trace, {}),
              AllOf(HasSubstr("(940 lines left out)"), testing::EndsWith("0.000999  exit even\n")));
}

}  // namespace
}  // namespace vpmu::trace
