// SPDX-License-Identifier: GPL-2.0-or-later
// TimelineTracer follows what KVM does for this run's guests, and what KVM asks of perf.
#pragma once

#include <list>

#include "harness/host/trace/instance.hpp"
#include "harness/host/trace/timeline.hpp"
#include "harness/host/trace/tracepoints.hpp"

namespace vpmu::trace {

// A Kprobe defines a trace event for as long as it lives. All trace instances share that event.
class Kprobe {
 public:
  // `kind` is 'p' for a function's entry, or 'r' for its return. Throws std::system_error if the
  // kernel refuses.
  Kprobe(const fs::path& tracefs, char kind, const std::string& function,
         const std::string& arguments);
  Kprobe(const Kprobe&) = delete;
  Kprobe& operator=(const Kprobe&) = delete;
  ~Kprobe();

  // Returns the event's name in the form "GROUP/NAME".
  [[nodiscard]] const std::string& event() const { return event_; }

 private:
  UniqueFd definitions_;
  std::string event_;
  std::string removal_;
};

class TimelineTracer {
 public:
  // The tracer follows only guests that start later. Throws a SetupError that names what is
  // missing.
  TimelineTracer();

  // Returns what this kernel cannot trace, with the reasons.
  [[nodiscard]] const std::vector<std::string>& gaps() const { return gaps_; }

  // Forgets what has happened so far.
  void begin();
  void note_program(const Program& program, const MachineCode& code);
  std::string timeline();

 private:
  KvmTracepoints tracepoints_;
  std::list<Kprobe> kprobes_;  // The kprobes can be removed only after the instance that uses them.
  Instance instance_{tracepoints_.folder()};
  perf::KernelLog log_;
  std::vector<TracedProgram> programs_;
  std::vector<std::string> gaps_;
};

}  // namespace vpmu::trace
