// SPDX-License-Identifier: GPL-2.0-or-later
// KernelCI's KCIDB, schema 5.3. It has no expected failure, so a known one is a FAIL with an
// incident.
#include <fmt/core.h>

#include "harness/base/cache.hpp"
#include "harness/base/json.hpp"
#include "harness/results/json.hpp"
#include "reports/writer.hpp"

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

class KcidbWriter : public ReportWriter {
  using Json = nlohmann::json;

 public:
  explicit KcidbWriter(ReportOptions options) : options_(std::move(options)) {}

  void add(const Results& run) override {
    const std::string key = content_key(results_to_json(run));
    const std::string build = options_.build_id.empty() ? add_build(run.host) : options_.build_id;
    const auto ran_on = [&](const Fingerprint& host) {
      return Json{{"build_id", build},
                  {"environment", {{"comment", label_of(host)}, {"misc", fields_of(host)}}}};
    };
    // Emulated results have paths of their own, so that no dashboard mixes them with silicon's.
    // So do those of the mediated PMU, which is other code.
    const std::string path = fmt::format("vpmucheck{}{}", run.host.emulated ? ".emulated" : "",
                                         run.host.mediated ? ".mediated" : "");
    for (const TestResult& test : run.tests) {
      Json& entry = add_object("tests", fmt::format("{}-{}-{}", key, test.id, test.cpu_model),
                               ran_on(run.host_of(test)));
      entry.update(
          {{"path", fmt::format("{}.{}.{}", path, name_of(test.area), test.id)},
           {"status", kcidb_status(test.status)},
           {"duration", test.seconds},
           {"comment", test.summary},
           {"misc", {{"cpu_model", test.cpu_model}, {"measurements", test.measurements}}}});
      if (!run.started.empty()) entry["start_time"] = run.started;
      if (!test.messages.empty())
        entry["log_excerpt"] = explanation_of(test).substr(0, longest_excerpt);
      if (test.status == Status::known_fail) add_incident(test, entry["id"]);
    }
    if (run.complete && run.warnings.empty()) return;
    Json& whole_run = add_object("tests", key, ran_on(run.host));
    whole_run.update({{"path", path},
                      {"status", run.complete ? "DONE" : "MISS"},
                      {"comment", run.complete ? "the run gave warnings" : why_incomplete(run)}});
    if (!run.warnings.empty())
      whole_run["log_excerpt"] = warnings_of(run).substr(0, longest_excerpt);
  }

  std::string finish() override {
    Json all{{"version", {{"major", 5}, {"minor", 3}}}};
    for (const auto& [kind, by_id] : objects_) {
      for (const auto& [id, object] : by_id) all[kind].push_back(object);
    }
    return json_for_output(all);
  }

 private:
  Json& add_object(const std::string& kind, const std::string& name, Json fields) {
    fields.update({{"id", options_.origin + ':' + name}, {"origin", options_.origin}});
    return objects_[kind][name] = std::move(fields);
  }

  // A test shows only once its build and checkout exist. All that we know of them is `uname`.
  std::string add_build(const Fingerprint& host) {
    std::string modules;
    for (const std::string& module : host.replaced_modules()) modules += ", with another " + module;
    const std::string name = content_key(host.kernel + host.kernel_build + modules);
    const std::string comment = fmt::format("{} {}{}", host.kernel, host.kernel_build, modules);
    const Json checkout = add_object("checkouts", name, {{"comment", comment}})["id"];
    return add_object(
        "builds", name,
        {{"checkout_id", checkout}, {"architecture", "x86_64"}, {"comment", comment}})["id"];
  }

  void add_incident(const TestResult& test, const std::string& test_id) {
    Json& issue = add_object("issues", content_key(test.known_issue),
                             {{"version", 1}, {"comment", test.known_issue}});
    if (test.known_issue_link.starts_with("http")) issue["report_url"] = test.known_issue_link;
    add_object(
        "incidents", content_key(test_id),
        {{"issue_id", issue["id"]}, {"issue_version", 1}, {"test_id", test_id}, {"present", true}});
  }

  ReportOptions options_;
  std::map<std::string, std::map<std::string, Json>> objects_;
};

}  // namespace

std::unique_ptr<ReportWriter> kcidb_writer(const ReportOptions& options) {
  return std::make_unique<KcidbWriter>(options);
}

}  // namespace vpmu
