// SPDX-License-Identifier: GPL-2.0-or-later
// This file writes JUnit XML as Jenkins and GitLab read it. Jenkins shows a reason from the
// attribute, and GitLab from the text. GitLab keeps only the first of two cases with the same class
// and name.
#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

#include "harness/base/text.hpp"
#include "reports/formats/writer.hpp"

namespace vpmu {
namespace {

// XML 1.0 forbids U+FFFE and U+FFFF, even if they are escaped.
std::string xml_text(const std::string& raw) {
  std::string text = as_valid_utf8(without_controls(raw));
  for (const char* forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (std::size_t at = 0; (at = text.find(forbidden, at)) != std::string::npos;)
      text.replace(at, 3, "?");
  }
  return text;
}

const char* element_for(Status status) {
  switch (status) {
    case Status::fail: return "failure";
    case Status::error: return "error";
    case Status::skip:
    case Status::known_fail: return "skipped";
    case Status::unexpected_pass: return "system-out";
    default: return nullptr;
  }
}

class JunitWriter : public ReportWriter {
 public:
  std::string start(std::size_t /*runs*/) override {
    return "<?xml version=\"1.0\"?>\n<testsuites name=\"vpmucheck\">\n";
  }

  std::string add(const Results& run) override {
    const std::string label = label_of(run.host);
    pugi::xml_document document;
    pugi::xml_node suite = document.append_child("testsuite");
    suite.append_attribute("name") = xml_text(label).c_str();

    // The name has no versions in it, so that CI keeps a test's history when the kernel changes.
    std::string package =
        fmt::format("{}{} {}", run.host.emulated ? "emulated " : "", run.host.target, run.host.cpu);
    if (!run.host.lab_cpu.empty()) package += ' ' + run.host.lab_cpu;
    if (run.host.mediated) package += " mediated";
    if (const unsigned nth = ++packages_[package]; nth > 1) package += fmt::format(" #{}", nth);
    std::ranges::replace(package, '.', '_');

    for (const TestResult& test : run.tests) add_case(suite, package, test);
    if (!run.complete) {
      add_case(suite, package,
               {.id = "Run.Completes", .messages = {why_incomplete(run), warnings_of(run)}});
    }
    if (!run.warnings.empty())
      suite.append_child("system-err").text() = xml_text(warnings_of(run)).c_str();
    for (const auto& [attribute, path] : {std::pair{"tests", "testcase"},
                                          {"failures", "testcase/failure"},
                                          {"errors", "testcase/error"},
                                          {"skipped", "testcase/skipped"}}) {
      suite.append_attribute(attribute) = suite.select_nodes(path).size();
    }
    std::ostringstream xml;
    suite.print(xml, "  ", pugi::format_default, pugi::encoding_utf8, 1);
    return xml.str();
  }

  std::string finish() override { return "</testsuites>\n"; }

 private:
  static void add_case(pugi::xml_node suite, const std::string& package, const TestResult& test) {
    const std::size_t dot = test.id.find('.');
    const std::string name = fmt::format("{} [{}]", test.id.substr(dot + 1), test.cpu_model);
    pugi::xml_node node = suite.append_child("testcase");
    node.append_attribute("classname") = xml_text(package + '.' + test.id.substr(0, dot)).c_str();
    node.append_attribute("name") = xml_text(name).c_str();
    node.append_attribute("time") = fmt::format("{:.3f}", test.seconds).c_str();
    const char* element = element_for(test.status);
    if (element == nullptr) return;
    const std::string text = xml_text(explanation_of(test));
    pugi::xml_node outcome = node.append_child(element);
    if (test.status != Status::unexpected_pass) outcome.append_attribute("message") = text.c_str();
    outcome.text() = text.c_str();
  }

  std::map<std::string, unsigned> packages_;
};

}  // namespace

std::unique_ptr<ReportWriter> junit_writer(const ReportOptions& /*options*/) {
  return std::make_unique<JunitWriter>();
}

}  // namespace vpmu
