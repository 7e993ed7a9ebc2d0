// The table of lab CPUs. A row's name becomes a choice of `--lab-cpu`, and each vendor's first row
// is its default. A name that starts with "synthetic" joins a CPU to a PMU that it never had.
#include "harness/model/cpu_profiles.hpp"

#include <algorithm>
#include <array>

#include "harness/base/tables.hpp"

namespace vpmu::model {
namespace {

// Version 2 is PerfMonV2.
constexpr Capabilities amd_version(unsigned version) {
  return {.vendor = Vendor::amd,
          .version = version,
          .general_counters = amd::core_counters,
          .general_width = amd::counter_width,
          .core_counters = true};
}

// Parts of IA32_PERF_CAPABILITIES. PEBS formats 4 and 5 have the same records. Format 5 also
// promises that they can take EPT violations.
constexpr std::uint64_t lbr_with_info = 5;
constexpr std::uint64_t adaptive = intel::capability_adaptive_pebs;
constexpr std::uint64_t pebs_format(std::uint64_t number) {
  constexpr std::uint64_t is_trap_like = bit(6);
  return number << 8 | is_trap_like;
}

// Version 5 came with more counters, and with the event for top-down slots.
constexpr Capabilities intel_version(unsigned version, std::uint64_t records) {
  const bool is_wide = version >= 5;
  return {.vendor = Vendor::intel,
          .version = version,
          .general_counters = is_wide ? 8U : 4U,
          .general_width = 48,
          .fixed_counters = is_wide ? 4U : 3U,
          .fixed_width = 48,
          .architectural_events = is_wide ? 0xffU : 0x7fU,
          .has_perf_capabilities = true,
          .perf_capabilities = intel::capability_full_width | records,
          .debug_store = true,
          .transactions = true};
}

// QEMU's later Xeons would bring five-level paging, which only slows the lab.
constexpr std::string_view any_xeon = "Skylake-Server-noTSX-IBRS";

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
               .pmu = amd_version(2),
               .counts_vm_entries = true,
               .rdpmc_indexes = 16},
    // Linux trusts a Skylake server to isolate PEBS from stepping 4 on.
    CpuProfile{.name = "synthetic-skylake",
               .qemu_model = any_xeon,
               .family = 6,
               .model = 0x55,
               .stepping = 4,
               .pmu = intel_version(2, lbr_with_info | pebs_format(5)),
               .isolates_pebs = true,
               .without_pebs_isolation = "synthetic-skylake-stepping-3",
               .with_noise = "synthetic-snow-ridge"},
    CpuProfile{.name = "synthetic-skylake-stepping-3",
               .qemu_model = any_xeon,
               .family = 6,
               .model = 0x55,
               .stepping = 3,
               .pmu = intel_version(2, lbr_with_info | pebs_format(4)),
               .with_noise = "synthetic-snow-ridge"},
    // This Atom has the erratum that the noise imitates: it counts VM entries. Linux gives its
    // events PEBS only in the adaptive form, which this row lacks.
    CpuProfile{.name = "synthetic-snow-ridge",
               .qemu_model = any_xeon,
               .family = 6,
               .model = 0x86,
               .stepping = 3,
               .pmu = without_transactions(intel_version(2, lbr_with_info | pebs_format(4))),
               .counts_vm_entries = true},

    CpuProfile{.name = "rome",
               .qemu_model = "EPYC-Rome",
               .brand = "AMD EPYC (Rome)",
               .family = 0x17,
               .model = 0x31,
               .stepping = 0,
               .pmu = amd_version(1),
               .has_ibs = true,
               .counts_vm_entries = true,
               .rdpmc_indexes = 16},
    CpuProfile{.name = "milan",
               .qemu_model = "EPYC-Milan",
               .brand = "AMD EPYC (Milan)",
               .family = 0x19,
               .model = 0x01,
               .stepping = 1,
               .pmu = amd_version(1),
               .has_ibs = true,
               .counts_vm_entries = true,
               .rdpmc_indexes = 16},
    CpuProfile{.name = "genoa",
               .qemu_model = "EPYC-Milan",
               .brand = "AMD EPYC (Genoa)",
               .family = 0x19,
               .model = 0x11,
               .stepping = 1,
               .pmu = amd_version(2),
               .has_ibs = true,
               .counts_vm_entries = true,
               .rdpmc_indexes = 16},
    CpuProfile{.name = "skylake-sp",
               .qemu_model = any_xeon,
               .brand = "Intel Xeon (Skylake-SP)",
               .family = 6,
               .model = 0x55,
               .stepping = 4,
               .pmu = intel_version(4, lbr_with_info | pebs_format(3)),
               .isolates_pebs = true},
    CpuProfile{.name = "ice-lake-sp",
               .qemu_model = any_xeon,
               .brand = "Intel Xeon (Ice Lake-SP)",
               .family = 6,
               .model = 0x6a,
               .stepping = 6,
               .pmu = intel_version(5, lbr_with_info | pebs_format(4) | adaptive),
               .isolates_pebs = true},
    // Its LBR is the architectural one, which the model lacks and KVM never offers.
    CpuProfile{.name = "sapphire-rapids",
               .qemu_model = any_xeon,
               .brand = "Intel Xeon (Sapphire Rapids)",
               .family = 6,
               .model = 0x8f,
               .stepping = 8,
               .pmu = intel_version(5, pebs_format(4) | adaptive),
               .isolates_pebs = true},
};

}  // namespace

std::span<const CpuProfile> cpu_profiles() { return profiles; }

const CpuProfile& cpu_profile(std::string_view name) { return row_named(profiles, name); }

const CpuProfile& default_cpu_profile(Vendor vendor) {
  return *std::ranges::find(profiles, vendor, [](const CpuProfile& row) { return row.pmu.vendor; });
}

}  // namespace vpmu::model
