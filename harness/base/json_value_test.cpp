// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/json_value.hpp"

#include <map>
#include <set>

#include "harness/base/testing/support.hpp"

namespace vpmu {
namespace {

enum class Colour { red, blue };
constexpr std::array colour_names{Named{Colour::red, "red"}, Named{Colour::blue, "blue"}};
const auto& json_names(Colour /*type*/) { return colour_names; }

struct Drawing {
  int depth = 7;
  std::optional<std::uint64_t> seed{};
  std::map<std::string, std::vector<Colour>> layers{};
  std::set<fs::path> files{};
  std::chrono::duration<double> time{};
  Version version{};

  bool operator==(const Drawing&) const = default;
};

void json_fields(JsonFields& field, Drawing& drawing) {
  field("depth", drawing.depth);
  field("seed", drawing.seed);
  field("layers", drawing.layers);
  field("files", drawing.files);
  field("time", drawing.time);
  field.required("version", drawing.version);
}

Drawing drawing_in(std::string_view text) { return JsonValue::parse(text).view().as<Drawing>(); }

TEST(JsonValues, CarryAStructBothWays) {
  const Drawing drawing{
      -1,      UINT64_MAX, {{"top", {Colour::blue}}}, {"/a"}, std::chrono::duration<double>(1.5),
      {{6, 1}}};
  const std::string text = JsonValue(drawing).text();
  EXPECT_EQ(text, R"({"depth":-1,"files":["/a"],"layers":{"top":["blue"]},)"
                  R"("seed":18446744073709551615,"time":1.5,"version":"6.1.0"})");
  EXPECT_TRUE(drawing_in(text) == drawing);
  EXPECT_TRUE(drawing_in(R"({"version": "0", "seed": null, "later": 1})") == Drawing{});
}

TEST(JsonValues, RefuseWhatDoesNotFit) {
  for (const char* text :
       {"{", "[]", "{}", R"({"version": 6})", R"({"version": "6", "depth": "1"})",
        R"({"version": "6", "depth": 1e30})", R"({"version": "6", "files": {}})",
        R"({"version": "6", "layers": {"top": ["green"]}})", "1e999"}) {
    EXPECT_THROW(drawing_in(text), std::invalid_argument) << text;
  }
  EXPECT_FALSE(JsonValue::try_parse(std::string(33, '[') + std::string(33, ']')));
}

TEST(JsonValues, TakeAMemberThatIsTextAlready) {
  const JsonValue one = JsonValue::object({{"a", 1}});
  EXPECT_EQ(one.text_with_member("b", "[2]"), R"({"a":1,"b":[2]})");
  EXPECT_EQ(one.text_with_member("b", "2", {.indent = 1}), "{\n \"a\": 1,\n \"b\": 2\n}");
  EXPECT_EQ(JsonValue::object().text_with_member("b", "2"), R"({"b":2})");
}

TEST(JsonValues, PrintAnyBytesSafely) {
  EXPECT_EQ(json_for_output("\xff\xc2\x9b"), "\"\\ufffd\\u009b\"\n");
}

}  // namespace
}  // namespace vpmu
