// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/plan/required_tests.hpp"
#include "harness/suite/catalogue.hpp"
#include "harness/suite/matchers.hpp"
#include "harness/testing/support.hpp"

namespace vpmu {
namespace {

template <typename T>
std::string complaint(const Check<T>& check, const T& value) {
  std::ostringstream words;
  return check.MatchAndExplain(value, &words) ? "" : words.str();
}

Reading reading_of(std::uint32_t value, std::optional<Estimate> events = {}) {
  Reading reading{0, {Op::read_msr}, {value, 0, 0, 0, 0}};
  if (events) reading.expected = ExpectedCount{Event::branches, 0, low_bits(48), *events, false};
  return reading;
}

TEST(Matchers, AWrongCountShowsObservedExpectedAndAllowed) {
  const Estimate events{100, 0, 2};
  EXPECT_EQ(complaint(CountedExactly(), reading_of(102, events)), "");
  EXPECT_THAT(complaint(CountedExactly(), reading_of(103, events)),
              HasSubstr("observed 103 branches, expected 100, allowed 100 to 102"));
  EXPECT_NE(complaint(CountedExactly(), reading_of(99, events)), "");
}

TEST(Matchers, AClaimThatTheProgramCannotBearOutIsAnError) {
  EXPECT_THROW(complaint(CountedExactly(), reading_of(0)), std::logic_error);
  EXPECT_THROW(complaint(CountedExactly(), reading_of(0, Estimate{})), std::logic_error);
  EXPECT_THROW(complaint(CountedNothing(), reading_of(0, Estimate{5})), std::logic_error);
}

TEST(Matchers, AFaultIsNeverAValue) {
  Reading faulted = reading_of(0);
  faulted.raw.fault = protocol::faulted | general_protection;
  EXPECT_EQ(complaint(Reads(0), faulted), "observed #GP, expected 0x0");
  EXPECT_EQ(complaint(Faults(), faulted), "");
  EXPECT_EQ(complaint(Faults(), reading_of(1)), "observed 0x1, expected #GP");
}

std::vector<TestInfo> three_tests() {
  const auto test = [](const char* topic, const char* name, Area area) {
    return TestInfo{topic, name, "", "", area, {}, {}, nullptr};
  };
  return {test("A", "One", Area::msr), test("A", "Two", Area::msr),
          test("B", "One", Area::lifecycle)};
}

std::vector<std::string> selected(const std::vector<Area>& areas,
                                  const std::vector<std::string>& globs) {
  std::vector<std::string> ids;
  for (const TestInfo& info : select_tests(three_tests(), areas, globs)) {
    ids.push_back(info.id());
  }
  return ids;
}

TEST(Selection, GoesByAreaTopicAndGlobInAnyCase) {
  EXPECT_THAT(selected({}, {"a"}), ElementsAre("A.One", "A.Two"));
  EXPECT_THAT(selected({}, {"*.one"}), ElementsAre("A.One", "B.One"));
  EXPECT_THAT(selected({Area::lifecycle}, {"*.One"}), ElementsAre("B.One"));
}

TEST(RequiredTests, AreReadAsPeopleSaveThem) {
  const auto required = [](const char* text) {
    return load_required_tests(file_holding(text), three_tests());
  };
  EXPECT_THAT(required("\xef\xbb\xbf"
                       "AREA:msr # all\r\n\r\n  !a.two\r\nb"),
              ElementsAre("A.One", "B.One"));
  EXPECT_THAT(refusal_of([&] { required("A\n\nC\n"); }), HasSubstr(":3: no test matches 'C'"));
  EXPECT_THAT(refusal_of([&] { required("# A\n"); }), HasSubstr("requires no test"));
}

TEST(Selection, EachGlobMustMatch) {
  EXPECT_THAT(refusal_of([] { selected({}, {"A", "C"}); }), HasSubstr("no test matches 'C'"));
}

}  // namespace
}  // namespace vpmu
