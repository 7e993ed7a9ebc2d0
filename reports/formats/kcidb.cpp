// SPDX-License-Identifier: GPL-2.0-or-later
// KernelCI's KCIDB, schema 5.3. It has no expected failure, so a known one is a FAIL with an
// incident.
#include <fmt/format.h>

#include <ranges>
#include <set>

#include "harness/base/json.hpp"
#include "harness/base/manifest.hpp"
#include "harness/results/json.hpp"
#include "reports/formats/writer.hpp"

namespace vpmu {
namespace {

constexpr std::size_t longest_excerpt = 16'000;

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
  using Json = nlohmann::json;

 public:
  explicit KcidbWriter(ReportOptions options) : options_(std::move(options)) {}

  std::string start(std::size_t /*runs*/) override {
    return R"({"version":{"major":5,"minor":3},"tests":[)";
  }

  std::string add(const Results& run) override {
    const std::string key = content_key(results_to_json(run));
    if (!runs_.insert(key).second) return "";  // a copy of a run would repeat its ids
    const std::string build = options_.build_id.empty() ? add_build(run.host) : options_.build_id;
    std::string text;
    std::map<const HostInfo*, std::string> environments;
    const auto write = [&](const std::string& name, Json test, const HostInfo& host) {
      std::string& environment = environments[&host];
      if (environment.empty())
        environment = dumped({{"comment", label_of(host)}, {"misc", fields_of(host)}});
      test["build_id"] = build;
      std::string line = object_named(name, std::move(test));
      line.insert(line.size() - 1, R"(,"environment":)" + environment);
      text += (std::exchange(has_a_test_, true) ? ",\n" : "\n") + line;
    };

    // Emulated results have paths of their own, so that no dashboard mixes them with silicon's.
    // So do those of the mediated PMU, which is other code.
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
      text += fmt::format(",\"{}\":[\n{}\n]", kind, fmt::join(by_name | std::views::values, ",\n"));
    }
    return text + "}\n";
  }

 private:
  // The text is ASCII, as it may go to a terminal.
  static std::string dumped(const Json& json) {
    return json.dump(-1, ' ', true, Json::error_handler_t::replace);
  }

  static Json fields_of_test(const TestResult& test, const std::string& path,
                             const std::string& started) {
    Json fields;
    fields["path"] = fmt::format("{}.{}.{}", path, name_of(test.area), test.id);
    fields["status"] = kcidb_status(test.status);
    fields["duration"] = test.seconds;
    fields["comment"] = test.summary;
    fields["misc"]["cpu_model"] = test.cpu_model;
    fields["misc"]["measurements"] = test.measurements;
    if (!started.empty()) fields["start_time"] = started;
    if (!test.messages.empty())
      fields["log_excerpt"] = explanation_of(test).substr(0, longest_excerpt);
    return fields;
  }

  static Json fields_of_run(const Results& run, const std::string& path) {
    Json fields{{"path", path},
                {"status", run.complete ? "DONE" : "MISS"},
                {"comment", run.complete ? "the run gave warnings" : why_incomplete(run)}};
    if (!run.warnings.empty()) fields["log_excerpt"] = warnings_of(run).substr(0, longest_excerpt);
    return fields;
  }

  [[nodiscard]] std::string id_of(const std::string& name) const {
    return options_.origin + ':' + name;
  }

  [[nodiscard]] std::string object_named(const std::string& name, Json fields) const {
    fields["id"] = id_of(name);
    fields["origin"] = options_.origin;
    return dumped(fields);
  }

  // Returns the object's id.
  std::string add_object(const std::string& kind, const std::string& name, Json fields) {
    objects_[kind][name] = object_named(name, std::move(fields));
    return id_of(name);
  }

  // A test shows only once its build and checkout exist. All that we know of them is `uname`.
  std::string add_build(const HostInfo& host) {
    std::string modules;
    for (const std::string& module : host.replaced_modules()) modules += ", with another " + module;
    const std::string name = content_key(host.kernel + host.kernel_build + modules);
    const std::string comment = fmt::format("{} {}{}", host.kernel, host.kernel_build, modules);
    const std::string checkout = add_object("checkouts", name, {{"comment", comment}});
    return add_object(
        "builds", name,
        {{"checkout_id", checkout}, {"architecture", "x86_64"}, {"comment", comment}});
  }

  void add_incident(const TestResult& test, const std::string& test_id) {
    Json fields{{"version", 1}, {"comment", test.known_issue}};
    if (test.known_issue_link.starts_with("http")) fields["report_url"] = test.known_issue_link;
    const std::string issue = add_object("issues", content_key(test.known_issue), fields);
    add_object(
        "incidents", content_key(test_id),
        {{"issue_id", issue}, {"issue_version", 1}, {"test_id", test_id}, {"present", true}});
  }

  ReportOptions options_;
  std::set<std::string> runs_;  // by their keys
  bool has_a_test_ = false;
  std::map<std::string, std::map<std::string, std::string>> objects_;  // by kind, and then by name
};

}  // namespace

std::unique_ptr<ReportWriter> kcidb_writer(const ReportOptions& options) {
  return std::make_unique<KcidbWriter>(options);
}

}  // namespace vpmu
