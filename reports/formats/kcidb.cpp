// SPDX-License-Identifier: GPL-2.0-or-later
// This file writes KernelCI's KCIDB format, schema 5.3. KCIDB has no expected failure, so a known
// failure is a FAIL with an incident.
#include <fmt/core.h>

#include <set>

#include "harness/base/json_value.hpp"
#include "harness/base/manifest.hpp"
#include "harness/results/json.hpp"
#include "reports/formats/writer.hpp"

namespace vpmu {
namespace {

constexpr std::size_t longest_excerpt = 16'000;

// The text is ASCII, because it may go to a terminal.
constexpr JsonStyle kcidb_style{.ascii = true};

const char* kcidb_status(Status status) {
  switch (status) {
    case Status::fail:
    case Status::known_fail: return "FAIL";
    case Status::error: return "ERROR";
    case Status::skip: return "SKIP";
    default: return "PASS";
  }
}

// The tests are nearly all of a submission, so they come first and are written run by run. The
// objects that they refer to are kept as text until the end. Each object takes one line.
class KcidbWriter : public ReportWriter {
 public:
  explicit KcidbWriter(ReportOptions options) : options_(std::move(options)) {}

  std::string start(std::size_t /*runs*/) override {
    return R"({"version":{"major":5,"minor":3},"tests":[)";
  }

  std::string add(const Results& run) override {
    const std::string key = content_key(results_to_json(run));
    if (!run_keys_.insert(key).second) return "";  // A copy of a run would repeat its ids.
    const std::string build = options_.build_id.empty() ? add_build(run.host) : options_.build_id;
    std::string text;
    std::map<const HostInfo*, std::string> environments;
    const auto write = [&](const std::string& name, JsonValue test, const HostInfo& host) {
      std::string& environment = environments[&host];
      if (environment.empty()) {
        environment = JsonValue::object({{"comment", label_of(host)}, {"misc", fields_of(host)}})
                          .text(kcidb_style);
      }
      test.set("build_id", build);
      identify(test, name);
      text += std::exchange(has_a_test_, true) ? ",\n" : "\n";
      text += test.text_with_member("environment", environment, kcidb_style);
    };

    // Emulated results have paths of their own, so that no dashboard mixes them with silicon's.
    // So do the results of the mediated PMU, because it is different code in KVM.
    const std::string path = fmt::format("vpmucheck{}{}", run.host.emulated ? ".emulated" : "",
                                         run.host.mediated ? ".mediated" : "");
    for (const TestResult& test : run.tests) {
      const std::string name = fmt::format("{}-{}-{}", key, test.id, test.cpu_model);
      write(name, fields_of_test(test, path, run.started), run.host_of(test));
      if (test.status == Status::known_fail) add_incident(test, id_of(name));
    }
    if (!run.complete || !run.warnings.empty()) write(key, fields_of_run(run, path), run.host);
    return text;
  }

  std::string finish() override {
    std::string text = "\n]";
    for (const auto& [kind, by_name] : objects_) {
      std::vector<std::string> lines;
      for (const auto& [name, line] : by_name) lines.push_back(line);
      text += fmt::format(",\"{}\":[\n{}\n]", kind, joined(lines, ",\n"));
    }
    return text + "}\n";
  }

 private:
  static JsonValue fields_of_test(const TestResult& test, const std::string& path,
                                  const std::string& started) {
    JsonValue fields;
    fields.set("path", fmt::format("{}.{}.{}", path, name_of(test.area), test.id));
    fields.set("status", kcidb_status(test.status));
    fields.set("duration", test.seconds);
    fields.set("comment", test.summary);
    fields.set("misc", JsonValue::object(
                           {{"cpu_model", test.cpu_model}, {"measurements", test.measurements}}));
    if (!started.empty()) fields.set("start_time", started);
    if (!test.messages.empty())
      fields.set("log_excerpt", explanation_of(test).substr(0, longest_excerpt));
    return fields;
  }

  static JsonValue fields_of_run(const Results& run, const std::string& path) {
    JsonValue fields = JsonValue::object(
        {{"path", path},
         {"status", run.complete ? "DONE" : "MISS"},
         {"comment", run.complete ? "the run gave warnings" : why_incomplete(run)}});
    if (!run.warnings.empty())
      fields.set("log_excerpt", warnings_of(run).substr(0, longest_excerpt));
    return fields;
  }

  [[nodiscard]] std::string id_of(const std::string& name) const {
    return options_.origin + ':' + name;
  }

  void identify(JsonValue& fields, const std::string& name) const {
    fields.set("id", id_of(name));
    fields.set("origin", options_.origin);
  }

  // Returns the object's id.
  std::string add_object(const std::string& kind, const std::string& name, JsonValue fields) {
    identify(fields, name);
    objects_[kind][name] = fields.text(kcidb_style);
    return id_of(name);
  }

  // KCIDB shows a test only once its build and checkout exist. Results know only their `uname`.
  std::string add_build(const HostInfo& host) {
    std::string modules;
    for (const std::string& module : host.replaced_modules()) modules += ", with another " + module;
    const std::string name = content_key(host.kernel + host.kernel_build + modules);
    const std::string comment = fmt::format("{} {}{}", host.kernel, host.kernel_build, modules);
    const std::string checkout =
        add_object("checkouts", name, JsonValue::object({{"comment", comment}}));
    JsonValue build = JsonValue::object({{"checkout_id", checkout}, {"comment", comment}});
    if (!host.architecture.empty()) build.set("architecture", host.architecture);
    return add_object("builds", name, std::move(build));
  }

  void add_incident(const TestResult& test, const std::string& test_id) {
    JsonValue fields = JsonValue::object({{"version", 1}, {"comment", test.known_issue}});
    if (test.known_issue_link.starts_with("http")) fields.set("report_url", test.known_issue_link);
    const std::string issue =
        add_object("issues", content_key(test.known_issue), std::move(fields));
    add_object(
        "incidents", content_key(test_id),
        JsonValue::object(
            {{"issue_id", issue}, {"issue_version", 1}, {"test_id", test_id}, {"present", true}}));
  }

  ReportOptions options_;
  std::set<std::string> run_keys_;
  bool has_a_test_ = false;
  // The outer key is an object's kind, and the inner key is its name.
  std::map<std::string, std::map<std::string, std::string>> objects_;
};

}  // namespace

std::unique_ptr<ReportWriter> kcidb_writer(const ReportOptions& options) {
  return std::make_unique<KcidbWriter>(options);
}

}  // namespace vpmu
