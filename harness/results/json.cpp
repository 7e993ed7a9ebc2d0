// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/json.hpp"

#include <fmt/format.h>

#include "harness/base/errors.hpp"
#include "harness/base/json.hpp"
#include "harness/results/quick_json.hpp"
#include "harness/results/user_tolerances.hpp"
#include "harness/results/validation.hpp"

namespace vpmu {
namespace {

using Json = nlohmann::json;

template <typename Enum>
Enum enum_named(const Json& name, const auto& names) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) throw std::invalid_argument("unknown name " + name.dump());
  return static_cast<Enum>(found - names.begin());
}

// Release 0.1 recorded the mediated PMU only as KVM's parameter.
HostInfo with_mode(HostInfo host) {
  const auto parameter = host.kvm_parameters.find("enable_mediated_pmu");
  if (parameter != host.kvm_parameters.end()) host.mediated = parameter->second == "Y";
  return host;
}

// Results may have been edited, or merged by another program. They count as results from hardware
// only if none of a host's fields says that it was emulated.
bool shows_emulation(const HostInfo& host) {
  return host.emulated || host.is_a_lab_host() || host.target.starts_with("model-") ||
         !host.lab_cpu.empty() || !host.stack.empty() || host.noise_seed ||
         host.hypervisor == "TCGTCGTCGTCG" || host.cpu.starts_with("PMU model");
}

void settle_whether_emulated(Results& results) {
  results.host.emulated =
      shows_emulation(results.host) || std::ranges::any_of(results.hosts, shows_emulation);
  for (HostInfo& host : results.hosts) host.emulated = results.host.emulated;
}

// A console may hold any bytes.
std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

void to_json(Json& out, Area area) { out = name_of(area); }
void to_json(Json& out, Status status) { out = name_of(status); }
void to_json(Json& out, SkipCause cause) {
  out = skip_cause_names.at(static_cast<std::size_t>(cause));
}
void from_json(const Json& in, SkipCause& cause) {
  cause = enum_named<SkipCause>(in, skip_cause_names);
}
void to_json(Json& out, HostSetup setup) { out = name_of(setup); }
void from_json(const Json& in, HostSetup& setup) {
  setup = enum_named<HostSetup>(in, host_setup_names);
}
void to_json(Json& out, Origin origin) { out = origin_names.at(static_cast<std::size_t>(origin)); }
void from_json(const Json& in, Origin& origin) { origin = enum_named<Origin>(in, origin_names); }
void from_json(const Json& in, Area& area) { area = enum_named<Area>(in, area_names); }
void from_json(const Json& in, Status& status) { status = enum_named<Status>(in, status_names); }

STORED_FIELDS(CheckResult, right, observed, expected, allowed, step)
STORED_FIELDS(Failure, step, observed, expected, allowed, note, message, file, line, step_number)
STORED_FIELDS(TestResult, id, area, status, cpu_model, seconds, summary, authority, messages,
              known_issue, known_issue_link, measurements, evidence, skip_cause, findings, runs,
              failures, host, must_pass, flaky, without_qemu, command, doubt, failed_checks,
              fails_otherwise_without_qemu)
STORED_FIELDS(Component, origin, file, hash, replaced)
STORED_FIELDS(HostInfo, emulated, target, noise_seed, vendor, cpu, family, model, stepping, kernel,
              kernel_version, qemu, libvirt, kvm_parameters, nmi_watchdog, microcode, core_types,
              smt, hypervisor, kernel_build, perf_event_paranoid, perf, cpu_models, revision,
              hostname, name, setup, stack, lab_cpu, parts, mediated, appended,
              kernel_version_is_stated, tolerance, direct_vmm)
STORED_FIELDS(Results, host, started, complete, warnings, tests, hosts, part_of_parent, guests,
              part, hosts_were_judged)

namespace {

Results results_in(const std::string& text) {
  try {
    const quick::Element whole = quick::parse(text);
    if (std::int64_t{whole["format"]} == results_format && whole["tests"].is_array() &&
        whole["host"]["emulated"].is_bool()) {
      Results results;
      quick::read(whole, results);
      return results;
    }
  } catch (const simdjson::simdjson_error&) {  // NOLINT(bugprone-empty-catch): the cause follows
  }
  const Json json = parse_json(text);
  if (!json.contains("format") || (json["format"] == results_format && !json.contains("tests"))) {
    throw std::invalid_argument("it is JSON, but not a result file of vpmucheck's");
  }
  if (json.at("format") != results_format) {
    throw std::invalid_argument(fmt::format("it has format {}, and this vpmucheck reads format {}",
                                            json.at("format").dump(), results_format));
  }
  Results results = json.get<Results>();
  // Results that do not say where they come from must not pass for results from hardware.
  if (!json.contains("/host/emulated"_json_pointer)) results.host.emulated = true;
  return results;
}

}  // namespace

std::map<std::string, std::string> fields_of(const HostInfo& host) {
  Json all = host;
  all.update(all["kvm_parameters"]);
  for (const char* name : {"kvm_parameters", "parts", "name", "setup"}) all.erase(name);
  std::map<std::string, std::string> fields;
  for (const auto& [name, part] : host.parts) {
    if (part.hash.empty()) continue;
    fields[name + "_hash"] = part.hash + (part.replaced ? fmt::format(" ({})", part.file) : "");
  }
  for (const auto& [name, value] : all.items()) {
    if (!value.is_null())
      fields[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  std::erase_if(fields, [](const auto& field) { return field.second.empty(); });
  return fields;
}

std::string test_to_json(const TestResult& test) { return text_of(test); }

std::string results_to_json(const Results& results, const std::vector<std::string>& tests) {
  Json head = Results{results.host,
                      results.started,
                      results.complete,
                      results.warnings,
                      {},
                      results.hosts,
                      results.part_of_parent,
                      results.guests,
                      results.part,
                      results.hosts_were_judged};
  head["format"] = results_format;
  std::string text = text_of(head, 2);
  // This text cannot occur inside a JSON string, where its quotes would be escaped.
  constexpr std::string_view no_tests = R"("tests": [])";
  return text.replace(text.find(no_tests), no_tests.size(),
                      fmt::format("\"tests\": [\n {}]", fmt::join(tests, ",")));
}

std::string results_to_json(const Results& results) {
  std::vector<std::string> tests;
  std::ranges::transform(results.tests, std::back_inserter(tests), test_to_json);
  return results_to_json(results, tests);
}

Results load_results(const fs::path& path) {
  const fs::path file = fs::is_directory(path) ? path / results_file_name : path;
  const std::string text = read_input(file, "result file", max_results_bytes);
  try {
    Results results = results_in(text);
    results.host = with_mode(results.host);
    settle_whether_emulated(results);
    validate(results);
    return results;
  } catch (const Json::parse_error& error) {
    throw SetupError(
        "cannot read results from {}: it is cut short or is not UTF-8 JSON, at byte {}",
        file.string(), error.byte);
  } catch (const std::exception& error) {
    throw SetupError("cannot read results from {}: {}", file.string(), error.what());
  }
}

std::optional<bool> part_of_parent_in(const fs::path& folder) {
  try {
    const Results results = load_results(folder);
    const std::string name = results.part.empty() ? second_lab_folder : results.part;
    return folder.filename() == name ? results.part_of_parent : false;
  } catch (const SetupError&) {
    return std::nullopt;
  }
}

std::set<fs::path> folders_with_results_in(const fs::path& folder) {
  std::set<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(folder)) {
    std::error_code unreadable;
    if (fs::exists(entry.path() / results_file_name, unreadable)) folders.insert(entry.path());
  }
  return folders;
}

std::vector<fs::path> other_parts_in(const fs::path& folder, const Results& first_part) {
  std::vector<fs::path> files;
  for (const fs::path& below : folders_with_results_in(folder)) {
    // Release 0.1 marked no part, and took whatever lay in the one folder for its own.
    const bool belongs =
        below.filename() == second_lab_folder
            ? load_results(below).part_of_parent.value_or(!first_part.part_of_parent)
            : part_of_parent_in(below).value_or(false);
    if (belongs) files.push_back(below / results_file_name);
  }
  return files;
}

void EventWriter::host_found(const HostInfo& host) { write_(text_of({{"host", host}})); }
void EventWriter::guest_found(const std::string& cpu_model, const GuestPmu& pmu) {
  write_(text_of({{"guest", cpu_model}, {"pmu", pmu}}));
}
void EventWriter::warn(const std::string& warning) { write_(text_of({{"warning", warning}})); }
void EventWriter::test_started(const TestResult& test) { write_(text_of({{"started", test}})); }
void EventWriter::test_finished(const TestResult& test) { write_(text_of({{"finished", test}})); }

bool replay_event(std::string_view line, Listener& listener) {
  const Json event = Json::parse(line, nullptr, false);
  if (event.contains("host")) {
    listener.host_found(with_mode(event["host"].get<HostInfo>()));
  } else if (event.contains("guest")) {
    listener.guest_found(event["guest"].get<std::string>(), event.at("pmu").get<GuestPmu>());
  } else if (event.contains("warning")) {
    listener.warn(event["warning"].get<std::string>());
  } else if (event.contains("started")) {
    listener.test_started(event["started"].get<TestResult>());
  } else if (event.contains("finished")) {
    listener.test_finished(event["finished"].get<TestResult>());
  } else {
    return false;
  }
  return true;
}

}  // namespace vpmu
