// The table of lab CPUs. A row's name becomes a choice of `--lab-cpu`, and each vendor's first row
// is its default. A name that starts with "synthetic" joins a CPU to a PMU that it never had.
#include "harness/model/cpu_profiles.hpp"

#include <algorithm>
#include <array>

#include "harness/base/tables.hpp"

namespace vpmu::model {
namespace {

constexpr Capabilities perfmon_v2{.vendor = Vendor::amd,
                                  .version = 2,
                                  .general_counters = amd::core_counters,
                                  .general_width = amd::counter_width,
                                  .core_counters = true};

// Formats 4 and 5 have the same records. Format 5 also promises that they can take EPT violations.
constexpr Capabilities intel_version_2(std::uint64_t pebs_format) {
  constexpr std::uint64_t lbr_format_with_info = 5;
  constexpr std::uint64_t pebs_is_trap_like = bit(6);
  return {.vendor = Vendor::intel,
          .version = 2,
          .general_counters = 4,
          .general_width = 48,
          .fixed_counters = 3,
          .fixed_width = 48,
          .architectural_events = low_bits(known_events),
          .has_perf_capabilities = true,
          .perf_capabilities = intel::capability_full_width | lbr_format_with_info |
                               pebs_format << 8 | pebs_is_trap_like,
          .debug_store = true,
          .transactions = true};
}

// No Atom has TSX, so Linux's driver for them drops a selector's TSX bits.
constexpr Capabilities without_transactions(Capabilities pmu) {
  pmu.transactions = false;
  return pmu;
}

constexpr std::array profiles{
    CpuProfile{.name = "synthetic-milan",
               .qemu_model = "EPYC-Milan",
               .family = 0x19,
               .model = 0x01,
               .stepping = 1,
               .pmu = perfmon_v2,
               .counts_vm_entries = true,
               .rdpmc_indexes = 16},
    // Linux trusts a Skylake server to isolate PEBS from stepping 4 on.
    CpuProfile{.name = "synthetic-skylake",
               .qemu_model = "Skylake-Server-noTSX-IBRS",
               .family = 6,
               .model = 0x55,
               .stepping = 4,
               .pmu = intel_version_2(5),
               .isolates_pebs = true,
               .without_pebs_isolation = "synthetic-skylake-stepping-3",
               .with_noise = "synthetic-snow-ridge"},
    CpuProfile{.name = "synthetic-skylake-stepping-3",
               .qemu_model = "Skylake-Server-noTSX-IBRS",
               .family = 6,
               .model = 0x55,
               .stepping = 3,
               .pmu = intel_version_2(4),
               .with_noise = "synthetic-snow-ridge"},
    // This Atom has the erratum that the noise imitates: it counts VM entries. Linux gives its
    // events PEBS only in the adaptive form, which the model lacks.
    CpuProfile{.name = "synthetic-snow-ridge",
               .qemu_model = "Skylake-Server-noTSX-IBRS",
               .family = 6,
               .model = 0x86,
               .stepping = 3,
               .pmu = without_transactions(intel_version_2(4)),
               .counts_vm_entries = true},
};

}  // namespace

std::span<const CpuProfile> cpu_profiles() { return profiles; }

const CpuProfile& cpu_profile(std::string_view name) { return row_named(profiles, name); }

const CpuProfile& default_cpu_profile(Vendor vendor) {
  return *std::ranges::find(profiles, vendor, [](const CpuProfile& row) { return row.pmu.vendor; });
}

}  // namespace vpmu::model
