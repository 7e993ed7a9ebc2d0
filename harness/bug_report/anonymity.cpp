// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/bug_report/anonymity.hpp"

#include <algorithm>
#include <cstring>
#include <regex>

#include "harness/host/facts.hpp"

namespace vpmu::bug_report {
namespace {

// In any letter case, and not within a longer word.
void replace_word(std::string& text, const std::string& word, std::string_view with) {
  const auto is_in_a_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (std::size_t at = 0; at + word.size() <= text.size(); ++at) {
    if (strncasecmp(&text[at], word.c_str(), word.size()) != 0 || is_in_a_word(at - 1) ||
        is_in_a_word(at + word.size()))
      continue;
    text.replace(at, word.size(), with);
    at += with.size() - 1;
  }
}

}  // namespace

Anonymizer::Anonymizer(const std::vector<std::string>& host_names, std::string home)
    : home_(std::move(home)) {
  for (const std::string& name : host_names) {
    const bool is_an_address = name.find_first_not_of("0123456789.") == std::string::npos;
    names_.insert(names_.end(), {name, is_an_address ? "" : name.substr(0, name.find('.'))});
  }
  std::erase(names_, "");
  std::ranges::sort(names_, std::greater{}, &std::string::size);
}

Anonymizer Anonymizer::for_run(const Results& run, const std::optional<std::string>& uri) {
  std::vector names{host::Facts::gather().hostname, run.host.hostname};
  for (const Fingerprint& host : run.hosts) names.push_back(host.hostname);
  // A stored run has its URI only in its commands.
  std::vector texts{uri.value_or("")};
  for (const TestResult& test : run.tests) texts.push_back(test.command);
  const std::regex authority(R"(qemu[+a-z0-9]*://([^/@ ]*@)?(\[[^\]]*\]|[^/: ]+))");
  for (const std::string& text : texts) {
    if (std::smatch found; std::regex_search(text, found, authority)) names.push_back(found[2]);
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  const char* home = std::getenv("HOME");
  return {names, home != nullptr ? home : ""};
}

std::string Anonymizer::operator()(std::string text) const {
  if (home_.size() > 1) replace_word(text, home_, "~");
  for (const std::string& name : names_) replace_word(text, name, "HOST");
  return text;
}

// Field by field, since a host may be called "kvm" or "pass".
Results Anonymizer::operator()(Results run) const {
  const auto clean = [this](auto&... texts) { ((texts = (*this)(std::move(texts))), ...); };
  const auto clean_host = [&](Fingerprint& host) {
    host.hostname.clear();
    clean(host.kernel, host.kernel_build, host.appended);
    for (auto& [name, part] : host.parts) clean(part.file);
    if (host.tolerance) clean(host.tolerance->reason);
  };
  clean_host(run.host);
  std::ranges::for_each(run.hosts, clean_host);
  std::ranges::for_each(run.warnings, clean);
  for (TestResult& test : run.tests) {
    clean(test.command, test.known_issue, test.known_issue_link);
    std::ranges::for_each(test.messages, clean);
    for (Finding& finding : test.findings) clean(finding.observed);
    for (auto& [name, content] : test.evidence) clean(content);
  }
  return run;
}

}  // namespace vpmu::bug_report
