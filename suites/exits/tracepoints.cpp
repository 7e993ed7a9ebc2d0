// SPDX-License-Identifier: GPL-2.0-or-later
// In 2012, the tool for exit analysis choked on the formats of kvm_apic and kvm_inj_exception.
#include "harness/host/trace/tracepoints.hpp"

#include "suites/common.hpp"

namespace vpmu {
namespace {

struct Tracepoints : PmuSuite {
  static constexpr Area area = Area::exits;
  static constexpr Features features{Feature::exit_analysis};
  static constexpr TestTraits traits = traces_exits;
  static constexpr HostNeeds needs = two_host_cpus;
};

PMU_TEST(Tracepoints, EveryFormatParses, authority::tracing,
         "libtraceevent understands the format of each kvm tracepoint") {
  require_kvm();
  const trace::KvmTracepoints tracepoints = skip_if_missing([] { return trace::KvmTracepoints(); });
  const std::vector<std::string> names = tracepoints.names();
  measure("tracepoints", static_cast<double>(names.size()));
  EXPECT_THAT(names.size(), IsAtLeast(1));
  for (const std::string& name : names) {
    EXPECT_THAT(tracepoints.parses(name), Is(1)) << "the format of " << name << " does not parse";
  }
}

}  // namespace
}  // namespace vpmu
