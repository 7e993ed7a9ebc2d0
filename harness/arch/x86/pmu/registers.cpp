// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/pmu/registers.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <array>
#include <stdexcept>

namespace vpmu {
namespace {

// A Bank is a series of registers with one role.
struct Bank {
  std::string_view name;
  Vendor vendor;
  Role role;
  Msr first;
  unsigned count = 1;
  unsigned stride = 1;

  [[nodiscard]] std::optional<unsigned> index_of(Msr msr) const {
    const std::uint32_t offset = number_of(msr) - number_of(first);
    if (offset % stride != 0 || offset / stride >= count) return std::nullopt;
    return offset / stride;
  }
};

constexpr unsigned lbr_depth_limit = 32;
constexpr Vendor on_amd = Vendor::amd;
constexpr Vendor on_intel = Vendor::intel;

constexpr std::array banks{
    Bank{"PERF_LEGACY_CTL", on_amd, Role::selector, amd::legacy_selector(0), amd::legacy_counters},
    Bank{"PERF_LEGACY_CTR", on_amd, Role::counter, amd::legacy_counter(0), amd::legacy_counters},
    Bank{"PERF_CTL", on_amd, Role::selector, amd::core_selector(0), max_general_counters, 2},
    Bank{"PERF_CTR", on_amd, Role::counter, amd::core_counter(0), max_general_counters, 2},
    Bank{"PERF_CNTR_GLOBAL_STATUS", on_amd, Role::global_status, amd::global_status},
    Bank{"PERF_CNTR_GLOBAL_CTL", on_amd, Role::global_control, amd::global_control},
    Bank{"PERF_CNTR_GLOBAL_STATUS_CLR", on_amd, Role::global_status_clear,
         amd::global_status_clear},
    Bank{"PERF_CNTR_GLOBAL_STATUS_SET", on_amd, Role::global_status_set, amd::global_status_set},
    Bank{"IBS_CTL", on_amd, Role::ibs_control, amd::ibs_control},
    Bank{"IBS_OP_CTL", on_amd, Role::ibs_op_control, amd::ibs_op_control},
    Bank{"IBS_OP_RIP", on_amd, Role::ibs_op_address, amd::ibs_op_address},
    Bank{"IA32_PMC", on_intel, Role::narrow_counter, intel::counter(0), max_general_counters},
    Bank{"IA32_A_PMC", on_intel, Role::counter, intel::full_width_counter(0), max_general_counters},
    Bank{"IA32_PERFEVTSEL", on_intel, Role::selector, intel::selector(0), max_general_counters},
    Bank{"IA32_FIXED_CTR", on_intel, Role::fixed_counter, intel::fixed_counter(0),
         max_fixed_counters},
    Bank{"IA32_FIXED_CTR_CTRL", on_intel, Role::fixed_control, intel::fixed_control},
    Bank{"IA32_PERF_GLOBAL_STATUS", on_intel, Role::global_status, intel::global_status},
    Bank{"IA32_PERF_GLOBAL_CTRL", on_intel, Role::global_control, intel::global_control},
    Bank{"IA32_PERF_GLOBAL_OVF_CTRL", on_intel, Role::global_status_clear,
         intel::global_status_clear},
    Bank{"IA32_PERF_GLOBAL_STATUS_SET", on_intel, Role::global_status_set,
         intel::global_status_set},
    Bank{"IA32_PERF_GLOBAL_INUSE", on_intel, Role::global_in_use, intel::global_in_use},
    Bank{"IA32_PERF_CAPABILITIES", on_intel, Role::perf_capabilities, intel::perf_capabilities},
    Bank{"IA32_MISC_ENABLE", on_intel, Role::misc_enable, intel::misc_enable},
    Bank{"IA32_DEBUGCTL", on_intel, Role::debug_control, intel::debug_control},
    Bank{"MSR_LBR_SELECT", on_intel, Role::lbr_select, intel::lbr_select},
    Bank{"MSR_LASTBRANCH_TOS", on_intel, Role::lbr_top, intel::lbr_top},
    Bank{"MSR_LBR_FROM", on_intel, Role::lbr_from, intel::lbr_from(0), lbr_depth_limit},
    Bank{"MSR_LBR_TO", on_intel, Role::lbr_to, intel::lbr_to(0), lbr_depth_limit},
    Bank{"MSR_LBR_INFO", on_intel, Role::lbr_info, intel::lbr_info(0), lbr_depth_limit},
    Bank{"IA32_PEBS_ENABLE", on_intel, Role::pebs_enable, intel::pebs_enable},
    Bank{"MSR_PEBS_DATA_CFG", on_intel, Role::pebs_data_config, intel::pebs_data_config},
    Bank{"IA32_DS_AREA", on_intel, Role::ds_area, intel::ds_area},
};

}  // namespace

std::string_view name_of(Vendor vendor) {
  switch (vendor) {
    case Vendor::amd: return "amd";
    case Vendor::intel: return "intel";
    case Vendor::unknown: break;
  }
  return "unknown";
}

void refuse_unknown_vendor() {
  throw std::invalid_argument("the CPU's vendor is unknown, and so are its PMU's registers");
}

std::optional<Counter> Register::counter() const {
  if (role == Role::counter || role == Role::narrow_counter) return general(index);
  if (role == Role::fixed_counter) return fixed(index);
  return std::nullopt;
}

std::optional<Register> identify(Msr msr) {
  for (const Bank& bank : banks) {
    if (const auto index = bank.index_of(msr)) return Register{bank.vendor, bank.role, *index};
  }
  return std::nullopt;
}

std::string name_of(Msr msr) {
  for (const Bank& bank : banks) {
    if (const auto index = bank.index_of(msr)) {
      return bank.count == 1 ? std::string(bank.name) : fmt::format("{}{}", bank.name, *index);
    }
  }
  return fmt::format("{:#x}", number_of(msr));
}

std::optional<Msr> msr_named(const std::string& name) {
  for (const Bank& bank : banks) {
    if (strncasecmp(name.c_str(), bank.name.data(), bank.name.size()) != 0) continue;
    for (unsigned index = 0; index < bank.count; ++index) {
      const Msr msr{number_of(bank.first) + index * bank.stride};
      if (strcasecmp(name.c_str(), name_of(msr).c_str()) == 0) return msr;
    }
  }
  return std::nullopt;
}

}  // namespace vpmu
