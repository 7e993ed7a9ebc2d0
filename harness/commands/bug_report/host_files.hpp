// SPDX-License-Identifier: GPL-2.0-or-later
// This header makes the files of a bug report that describe this machine.
#pragma once

#include <map>

#include "harness/commands/doctor/doctor.hpp"

namespace vpmu::bug_report {

// This map holds the content of each file under its path in the report.
using Files = std::map<fs::path, std::string>;

// Returns the output of the doctor and the probe, a dump of the CPU's registers and the kernel's
// log, all made anonymous.
Files files_about_this_host(doctor::Symptoms symptoms);

// Takes the text of syslog(2), and keeps what the kernel itself said about perf and KVM. The
// kernel's other lines have addresses and serial numbers, and programs may have logged anything.
std::string lines_about_perf_and_kvm(std::string_view kernel_log);

}  // namespace vpmu::bug_report
