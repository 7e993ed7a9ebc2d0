// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/plan/required_tests.hpp"

#include <strings.h>

#include <algorithm>
#include <sstream>

#include "harness/base/errors.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/text.hpp"

namespace vpmu {
namespace {

constexpr std::uintmax_t max_required_bytes = 1 << 16;

std::vector<std::string> tests_named_by(const std::string& glob,
                                        const std::vector<TestInfo>& tests) {
  std::vector<std::string> ids;
  for (const TestInfo& test : tests) {
    const std::string area = std::string("area:") + name_of(test.area);
    if (test.matches(glob) || strcasecmp(glob.c_str(), area.c_str()) == 0) ids.push_back(test.id());
  }
  return ids;
}

class TestList {
 public:
  explicit TestList(const std::vector<TestInfo>& tests) : tests_(tests) {}

  void take_word(const std::string& word, const std::string& place) {
    const bool exempts = word.starts_with('!');
    const std::vector<std::string> ids = tests_named_by(word.substr(exempts ? 1 : 0), tests_);
    if (ids.empty()) {
      throw SetupError("{}: no test matches '{}'; see 'vpmucheck list'", place, made_visible(word));
    }
    std::size_t taken_out = 0;
    for (const std::string& id : ids) {
      if (exempts) taken_out += listed_.erase(id);
      if (!exempts) listed_.insert(id);
    }
    if (exempts && taken_out == 0) idle_exemptions_.push_back({word, place, ids});
  }

  [[nodiscard]] std::set<std::string> finish() const {
    for (const auto& [word, place, ids] : idle_exemptions_) {
      if (std::ranges::none_of(ids, [&](const auto& id) { return listed_.contains(id); })) continue;
      say(fmt::format("{}: '{}' has no effect, as it comes before the word that lists its tests",
                      place, word));
    }
    return listed_;
  }

 private:
  struct Exemption {
    std::string word;
    std::string place;
    std::vector<std::string> ids;
  };

  const std::vector<TestInfo>& tests_;
  std::set<std::string> listed_;
  std::vector<Exemption> idle_exemptions_;
};

}  // namespace

std::set<std::string> load_required_tests(const fs::path& file,
                                          const std::vector<TestInfo>& tests) {
  TestList list(tests);
  std::istringstream lines(read_typed_file(file, "list of required tests", max_required_bytes));
  std::string line;
  for (unsigned number = 1; std::getline(lines, line); ++number) {
    std::istringstream words(line.substr(0, line.find('#')));
    for (std::string word; words >> word;) {
      list.take_word(word, fmt::format("{}:{}", file.string(), number));
    }
  }
  std::set<std::string> required = list.finish();
  if (required.empty()) throw SetupError("{} requires no test", file.string());
  return required;
}

}  // namespace vpmu
