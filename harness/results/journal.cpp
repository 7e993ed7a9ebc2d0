// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/journal.hpp"

#include <fcntl.h>

#include <sstream>

#include "harness/base/errors.hpp"
#include "harness/base/json_value.hpp"
#include "harness/results/host_results.hpp"
#include "harness/results/older_files.hpp"
#include "harness/results/validation.hpp"

namespace vpmu {
namespace {

constexpr std::uintmax_t max_journal_bytes = 2 * max_results_bytes;

std::string this_boot() { return read_setting("/proc/sys/kernel/random/boot_id").value_or(""); }

std::string journal_line(std::initializer_list<JsonMember> members) {
  return JsonValue::object(members).text() + '\n';
}

void sync_folder(const fs::path& folder) {
  const UniqueFd opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (opened) fsync(opened.get());
}

class JournalReader : public Listener {
 public:
  // Throws a std::exception that says what is wrong with the line.
  void take_line(const std::string& line) {
    JsonValue parsed;
    try {
      parsed = JsonValue::parse(line);
    } catch (const JsonSyntaxError&) {
      after_a_torn_line_ = true;
      return;
    }
    const JsonView event = parsed.view();
    // A crash tears only the last line, and a resumed run begins by noting its boot.
    if (std::exchange(after_a_torn_line_, false) && !event.find("boot")) {
      throw std::invalid_argument("the line before it is not JSON");
    }
    if (event.find("journal")) {
      JsonFields field(event);
      field("started_at", run_.results.started);
      field("options", run_.options);
      field("records_no_pmu", records_no_pmu_);
    }
    if (const auto boot = event.find("boot"))
      run_.host_rebooted = !boot->is_string() || boot->as_string() != this_boot();
    if (event.find("complete")) run_.results.complete = true;
    if (event.find("stopped")) in_flight_.clear();
    replay_event(event, *this);
  }

  JournaledRun finish() && {
    validate(run_.results);
    if (!records_no_pmu_ && warns_of_no_pmu(run_.results.warnings)) no_pmu_found();
    for (const auto& [key, test] : in_flight_) run_.in_flight.push_back(test);
    return std::move(run_);
  }

  void host_found(const HostInfo& host) override { run_.results.add_host(host); }
  void guest_found(const std::string& cpu_model, const GuestPmu& pmu) override {
    run_.results.guests[cpu_model] = pmu;
  }
  void warn(const std::string& warning) override { run_.results.warnings.push_back(warning); }
  void no_pmu_found() override { run_.results.had_no_pmu = true; }
  void test_started(const TestResult& test) override {
    if (run_.results.hosts.empty()) throw std::invalid_argument("no host comes before this test");
    if (finished_.contains(test.key()) && !judges_the_host(test.id))
      throw std::invalid_argument(test.id + " is there twice");
    in_flight_[test.key()] = test;
  }
  void test_finished(const TestResult& test) override {
    test_started(test);
    in_flight_.erase(test.key());
    // A later record of a test of the host includes what the earlier ones said.
    if (!finished_.insert(test.key()).second) {
      std::erase_if(run_.results.tests,
                    [&](const TestResult& earlier) { return earlier.key() == test.key(); });
    }
    run_.results.tests.push_back(test);
  }

 private:
  JournaledRun run_{.results = {}, .host_rebooted = true};
  std::map<TestKey, TestResult> in_flight_;
  std::set<TestKey> finished_;
  bool after_a_torn_line_ = false;
  bool records_no_pmu_ = false;  // Older journals have no event for a host without a guest PMU.
};

bool starts_a_journal(const std::string& line) {
  const std::optional<JsonValue> event = JsonValue::try_parse(line);
  const std::optional<JsonView> format = event ? event->view().find("journal") : std::nullopt;
  return format && format->is_number() && format->as_double() == journal_format;
}

std::string read_journal_file(const fs::path& file) {
  require_file(file, "journal");
  if (fs::file_size(file) > max_journal_bytes) {
    throw SetupError("{} is larger than {} MiB, the limit for a journal", file.string(),
                     max_journal_bytes >> 20);
  }
  return read_file(file);
}

}  // namespace

Journal::Journal(const fs::path& folder, const std::optional<std::string>& started,
                 const RecordedOptions& options)
    : EventWriter([this](const std::string& line) { append(line); }),
      file_(checked(open((folder / journal_file_name).c_str(),
                         O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | (started ? O_TRUNC : 0), 0666),
                    "cannot open the journal")) {
  if (started) {
    append(journal_line({{"journal", journal_format},
                         {"started_at", *started},
                         {"options", options},
                         {"records_no_pmu", true}}));
  } else {
    append("\n");  // A crash may have torn the last line.
  }
  append(journal_line({{"boot", this_boot()}}));
  sync_folder(folder);
  sync_folder(folder / "..");
}

void Journal::close(bool complete) {
  append(journal_line({{complete ? "complete" : "stopped", true}}));
}

void Journal::append(const std::string& line) const {
  try {
    write_all(file_.get(), line);
    checked(fdatasync(file_.get()), "sync");
  } catch (const std::system_error& error) {
    throw SetupError("cannot write the run's {}: {}", journal_file_name, error.code().message());
  }
}

std::set<TestKey> JournaledRun::settled_tests() const {
  std::set<TestKey> keys;
  for (const TestResult& test : results.tests) keys.insert(test.key());
  for (const TestResult& test : in_flight) keys.insert(test.key());
  return keys;
}

JournaledRun read_journal(const fs::path& folder) {
  const fs::path file = folder / journal_file_name;
  std::istringstream lines(read_journal_file(file));
  std::string line;
  if (!std::getline(lines, line) || !starts_a_journal(line)) {
    throw SetupError("{} is not a journal of format {}", file.string(), journal_format);
  }
  JournalReader reader;
  unsigned number = 0;
  try {
    do {
      ++number;
      if (!line.empty()) reader.take_line(line);
    } while (std::getline(lines, line));
    return std::move(reader).finish();
  } catch (const std::exception& error) {
    throw SetupError("{}:{}: the journal is damaged: {}", file.string(), number, error.what());
  }
}

bool journal_names_a_host(const fs::path& folder) {
  const fs::path file = folder / journal_file_name;
  // A run may die between making the file and ending its first line.
  if (!fs::exists(file) || read_journal_file(file).find('\n') == std::string::npos) return false;
  return !read_journal(folder).results.hosts.empty();
}

}  // namespace vpmu
