// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/perf/attr.hpp"

#include <cstring>
#include <sstream>
#include <stdexcept>

#include "harness/arch/native/perf.hpp"

namespace vpmu::perf {
namespace {

struct EventCode {
  perf_type_id type;
  std::uint64_t config;
  std::string name;  // The perf tool gives the event this name.
};

EventCode raw_event(std::uint64_t config) {
  std::ostringstream name;
  name << 'r' << std::hex << config;
  return {PERF_TYPE_RAW, config, name.str()};
}

EventCode code_of(Event event) {
  switch (event) {
    case Event::cycles: return {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles"};
    case Event::instructions:
      return {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "instructions"};
    case Event::branches:
      return {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches"};
    case Event::loads: return raw_event(arch::raw_code_of_loads());
    default: throw std::invalid_argument("a perf experiment cannot use that event");
  }
}

}  // namespace

perf_event_attr to_kernel(const Attr& attr) {
  perf_event_attr raw{};
  raw.size = sizeof(raw);
  const EventCode code = code_of(attr.event);
  raw.type = code.type;
  raw.config = code.config;
  raw.sample_period = attr.rate;  // sample_period shares its place with sample_freq.
  raw.sample_type = attr.samples() ? attr.sample_type : 0;
  raw.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  if (attr.read_id) raw.read_format |= PERF_FORMAT_ID;
  raw.freq = attr.sampling == Sampling::frequency;
  raw.precise_ip = attr.precise_ip & max_precise_ip;
  raw.exclude_user = attr.exclude_user;
  raw.exclude_kernel = attr.exclude_kernel;
  raw.exclude_guest = attr.exclude_guest;
  raw.exclude_host = attr.exclude_host;
  raw.inherit = attr.inherit;
  return raw;
}

std::string to_text(const Attr& attr, Scope scope) {
  std::string text = code_of(attr.event).name;
  const auto add = [&](bool present, const std::string& word) {
    if (present) text += ' ' + word;
  };
  add(true, "precise_ip=" + std::to_string(attr.precise_ip));
  add(attr.sampling == Sampling::period, "sample_period=" + std::to_string(attr.rate));
  add(attr.sampling == Sampling::frequency, "sample_freq=" + std::to_string(attr.rate));
  add(attr.sample_type != PERF_SAMPLE_IP, "sample_type=" + std::to_string(attr.sample_type));
  add(attr.exclude_user, "exclude_user");
  add(attr.exclude_kernel, "exclude_kernel");
  add(attr.exclude_guest, "exclude_guest");
  add(attr.exclude_host, "exclude_host");
  add(attr.inherit, "inherit");
  return text + (scope == Scope::task ? ", per task" : ", per CPU");
}

std::string errno_name(int error) {
  const char* name = error == 0 ? "success" : strerrorname_np(error);
  return name != nullptr ? name : "errno " + std::to_string(error);
}

}  // namespace vpmu::perf
