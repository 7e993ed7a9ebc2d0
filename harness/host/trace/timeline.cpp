// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/trace/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/arch/native/vmm.hpp"
#include "harness/base/files.hpp"

namespace vpmu::trace {
namespace {

constexpr std::size_t most_lines_in_a_step = 60;
constexpr std::size_t most_lines = 3000;

constexpr const char* log_record = "kernel log";

struct TraceRecord {
  double seconds;
  std::string name;
  std::string details;
};

// Parses a line such as "CPU 0/KVM-91 [000] d.... 3.141592: kvm_exit: vcpu 0 reason ...".
std::optional<TraceRecord> record_in(const std::string& line) {
  const std::size_t time_ends = line.find(": ", line.find("] "));
  if (line.starts_with('#') || time_ends == std::string::npos) return std::nullopt;
  const std::size_t name_ends = std::min(line.find(": ", time_ends + 2), line.size());
  return TraceRecord{std::strtod(&line[line.rfind(' ', time_ends) + 1], nullptr),
                     line.substr(time_ends + 2, name_ends - time_ends - 2),
                     line.substr(std::min(name_ends + 2, line.size()))};
}

std::string describe(const TraceRecord& record) {
  if (record.name == arch::register_access_tracepoint())
    return arch::describe_register_access(record.details);
  if (!record.details.starts_with('(')) return record.name + ": " + record.details;
  // A kprobe's record starts with its address in parentheses, which is dropped.
  return record.name + record.details.substr(record.details.find(')') + 1);
}

void keep_the_ends(std::vector<std::string>& lines, std::size_t most) {
  if (lines.size() <= most) return;
  const auto half = static_cast<std::ptrdiff_t>(most / 2);
  const std::string note = fmt::format("{:14}({} lines left out)", "", lines.size() - most);
  lines.insert(lines.erase(lines.begin() + half, lines.end() - half), note);
}

class Timeline {
 public:
  explicit Timeline(const std::vector<TracedProgram>& programs) : programs_(programs) {}

  void take(const TraceRecord& record) {
    if (record.name == "tracing_mark_write") return begin_program(record.details);
    if (is_muted_ && record.name != log_record) return;
    if (record.name == "kvm_exit") return take_exit(record);
    add(record, describe(record));
  }

  std::string finish() && {
    end_program();
    keep_the_ends(lines_, most_lines);
    return fmt::format("{}\n", fmt::join(lines_, "\n"));
  }

 private:
  void begin_program(const std::string& marker) {
    for (std::size_t index = 0; index < programs_.size(); ++index) {
      if (marker != marker_for(index)) continue;
      end_program();
      program_ = &programs_[index];
      is_muted_ = arch::only_clears_the_pmu(program_->steps);
      steps_shown_ = is_muted_ ? program_->steps.size() : 0;
      lines_.push_back(is_muted_ ? marker + " clears the PMU" : marker);
    }
  }

  void end_program() {
    if (program_ != nullptr) show_steps(program_->steps.size());
    end_step();
  }

  // A step that causes no exit leaves no trace, so it is shown once a later one does.
  void show_steps(std::size_t count) {
    for (; steps_shown_ < count; ++steps_shown_) {
      end_step();
      lines_.push_back("  " + to_text(program_->steps[steps_shown_]));
    }
  }

  void take_exit(const TraceRecord& record) {
    const std::uint64_t address = arch::exit_address_in(record.details);
    if (program_ == nullptr || program_->code.empty() || address < program_->code.front().begin ||
        address >= program_->handler_end)
      return;  // The exit comes from the agent's own code.
    const auto step = std::ranges::upper_bound(program_->code, address, {}, &CompiledStep::end);
    const bool is_past_the_steps = step == program_->code.end();
    if (!is_past_the_steps) show_steps(static_cast<std::size_t>(step - program_->code.begin()) + 1);
    add(record, fmt::format("exit {}{}", arch::exit_reason_in(record.details),
                            is_past_the_steps ? ", in the PMI handler" : ""));
  }

  void add(const TraceRecord& record, const std::string& text) {
    if (!start_) start_ = record.seconds;
    if (text != last_text_) {
      note_repeats();
      in_step_.push_back(fmt::format("{:>12.6f}  {}", record.seconds - *start_, text));
    }
    last_text_ = text;
    ++repeats_;
  }

  void note_repeats() {
    if (repeats_ > 1) in_step_.back() += fmt::format(" ({} times)", repeats_);
    repeats_ = 0;
    last_text_.clear();
  }

  void end_step() {
    note_repeats();
    keep_the_ends(in_step_, most_lines_in_a_step);
    std::ranges::move(std::exchange(in_step_, {}), std::back_inserter(lines_));
  }

  const std::vector<TracedProgram>& programs_;
  const TracedProgram* program_ = nullptr;
  bool is_muted_ = false;
  std::size_t steps_shown_ = 0;
  std::optional<double> start_;
  std::vector<std::string> lines_;
  std::vector<std::string> in_step_;
  std::string last_text_;
  unsigned repeats_ = 0;
};

}  // namespace

std::string marker_for(std::size_t index) { return fmt::format("program {}", index + 1); }

std::string timeline_of(const std::vector<TracedProgram>& programs, std::string_view trace,
                        const std::vector<perf::KernelLog::LogLine>& log) {
  std::vector<TraceRecord> records;
  for (const std::string& line : split(trace, '\n')) {
    if (auto record = record_in(line)) records.push_back(*std::move(record));
  }
  // The log has the same clock as the trace.
  for (const auto& [microseconds, text] : log)
    records.push_back({static_cast<double>(microseconds) / 1e6, log_record, text});
  std::ranges::stable_sort(records, {}, &TraceRecord::seconds);
  Timeline timeline(programs);
  for (const TraceRecord& record : records) timeline.take(record);
  return std::move(timeline).finish();
}

}  // namespace vpmu::trace
