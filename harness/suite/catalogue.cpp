// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/suite/catalogue.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace vpmu {
namespace {

std::vector<TestInfo>& registered() {
  static std::vector<TestInfo> tests;
  return tests;
}

std::vector<Variant>& variants() {
  static std::vector<Variant> all;
  return all;
}

}  // namespace

bool TestInfo::matches(const std::string& glob) const { return names_test(glob, id()); }

bool add_to_catalogue(TestInfo test, std::source_location place) {
  test.source = fmt::format("{}:{}", place.file_name(), place.line());
  auto& tests = registered();
  const auto last = std::ranges::find(tests.rbegin(), tests.rend(), test.topic, &TestInfo::topic);
  tests.insert(last == tests.rend() ? tests.end() : last.base(), std::move(test));
  return true;
}

bool add_variant(Variant variant) {
  variants().push_back(std::move(variant));
  return true;
}

std::vector<TestInfo> catalogue() {
  std::vector<TestInfo> tests = registered();
  for (const Variant& variant : variants()) {
    for (const TestInfo& original : registered()) {
      if (auto made = variant(original)) tests.push_back(*std::move(made));
    }
  }
  std::ranges::stable_sort(tests, {}, &TestInfo::area);
  return tests;
}

std::vector<TestInfo> select_tests(std::vector<TestInfo> tests, const std::vector<Area>& areas,
                                   const std::vector<std::string>& globs) {
  std::erase_if(tests, [&](const TestInfo& test) {
    return !areas.empty() && std::ranges::count(areas, test.area) == 0;
  });
  if (tests.empty()) throw SetupError("that area has no tests; see 'vpmucheck list'");
  std::vector<std::string> wanted;
  std::vector<std::string> unwanted;
  for (const std::string& word : globs) {
    const bool excludes = word.starts_with('!');
    const std::string& glob =
        (excludes ? unwanted : wanted).emplace_back(word.substr(excludes ? 1 : 0));
    if (std::ranges::none_of(tests, [&](const TestInfo& test) { return test.matches(glob); })) {
      throw SetupError("no test{} matches '{}'; see 'vpmucheck list'",
                       areas.empty() ? "" : " of that area", made_visible(glob));
    }
  }
  std::erase_if(tests, [&](const TestInfo& test) {
    const auto names_it = [&](const std::string& glob) { return test.matches(glob); };
    return (!wanted.empty() && std::ranges::none_of(wanted, names_it)) ||
           std::ranges::any_of(unwanted, names_it);
  });
  if (tests.empty()) throw SetupError("the filters leave no test");
  return tests;
}

}  // namespace vpmu
