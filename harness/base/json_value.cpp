// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/json_value.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace vpmu {
namespace {

// The library parses any depth, but it overflows the stack when it copies or prints the result.
void require_shallow_json(std::string_view text) {
  constexpr int max_depth = 32;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > max_depth) {
      throw std::length_error("it is nested more than 32 deep");
    }
  }
}

void require_json_type(bool is_right, const char* wanted, const nlohmann::json& found) {
  if (is_right) return;
  throw std::invalid_argument(std::string("it has a value of the type ") + found.type_name() +
                              " in place of " + wanted);
}

}  // namespace

bool JsonView::is_null() const { return json_->is_null(); }

bool JsonView::is_number() const { return json_->is_number(); }

bool JsonView::is_string() const { return json_->is_string(); }

bool JsonView::as_bool() const {
  require_json_type(json_->is_boolean(), "true or false", *json_);
  return json_->get<bool>();
}

std::uint64_t JsonView::as_integer() const {
  // The conversion of a larger number would be undefined.
  constexpr double largest = 9e18;
  const bool is_whole = json_->is_number_integer();
  require_json_type(is_whole || (json_->is_number() && std::abs(as_double()) < largest),
                    "a whole number", *json_);
  return is_whole ? json_->get<std::uint64_t>()
                  : static_cast<std::uint64_t>(static_cast<std::int64_t>(as_double()));
}

double JsonView::as_double() const {
  require_json_type(json_->is_number(), "a number", *json_);
  return json_->get<double>();
}

const std::string& JsonView::as_string() const {
  require_json_type(json_->is_string(), "a string", *json_);
  return *json_->get_ptr<const std::string*>();
}

std::vector<JsonView> JsonView::items() const {
  require_json_type(json_->is_array(), "an array", *json_);
  const auto& array = *json_->get_ptr<const nlohmann::json::array_t*>();
  std::vector<JsonView> views;
  for (const nlohmann::json& item : array) views.emplace_back(item);
  return views;
}

std::vector<std::pair<std::string_view, JsonView>> JsonView::members() const {
  require_object();
  std::vector<std::pair<std::string_view, JsonView>> views;
  for (const auto& [key, value] : *json_->get_ptr<const nlohmann::json::object_t*>())
    views.emplace_back(key, JsonView(value));
  return views;
}

void JsonView::require_object() const {
  require_json_type(json_->is_object(), "an object", *json_);
}

std::optional<JsonView> JsonView::find(std::string_view key) const {
  const auto* object = json_->get_ptr<const nlohmann::json::object_t*>();
  if (object == nullptr) return std::nullopt;
  const auto found = object->find(key);
  return found != object->end() ? std::optional(JsonView(found->second)) : std::nullopt;
}

JsonView JsonView::at(std::string_view key) const {
  if (const std::optional<JsonView> value = find(key)) return *value;
  throw std::invalid_argument("the key '" + std::string(key) + "' is missing");
}

std::string JsonView::text(JsonStyle style) const {
  return json_->dump(style.indent, ' ', style.ascii, nlohmann::json::error_handler_t::replace);
}

JsonValue::JsonValue() : json_(std::make_unique<nlohmann::json>()) {}
JsonValue::JsonValue(JsonValue&& other) noexcept = default;
JsonValue& JsonValue::operator=(JsonValue&& other) noexcept = default;
JsonValue::~JsonValue() = default;

JsonValue JsonValue::array() {
  JsonValue value;
  *value.json_ = nlohmann::json::value_t::array;
  return value;
}

JsonValue JsonValue::object() {
  JsonValue value;
  *value.json_ = nlohmann::json::value_t::object;
  return value;
}

JsonValue JsonValue::object(std::initializer_list<JsonMember> members) {
  JsonValue value = object();
  for (const JsonMember& member : members) value.set(member.key, std::move(member.value));
  return value;
}

JsonValue JsonValue::parse(std::string_view text) {
  require_shallow_json(text);
  JsonValue value;
  try {
    *value.json_ = nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& error) {
    throw JsonSyntaxError("it is cut short or is not UTF-8 JSON, at byte " +
                          std::to_string(error.byte));
  } catch (const nlohmann::json::out_of_range&) {
    throw JsonSyntaxError("it has a number that is too large");
  }
  return value;
}

std::optional<JsonValue> JsonValue::try_parse(std::string_view text) {
  try {
    return parse(text);
  } catch (const std::logic_error&) {
    return std::nullopt;
  }
}

void JsonValue::push_back(JsonValue item) { json_->push_back(std::move(*item.json_)); }

void JsonValue::set(std::string_view key, JsonValue value) {
  (*json_)[std::string(key)] = std::move(*value.json_);
}

std::string JsonValue::text(JsonStyle style) const { return view().text(style); }

std::string JsonValue::text_with_member(std::string_view key, std::string_view value_text,
                                        JsonStyle style) const {
  view().require_object();
  const bool has_lines = style.indent >= 0;
  std::string whole = "{";
  if (!json_->empty()) {
    whole = text(style);
    whole.erase(whole.size() - (has_lines ? 2 : 1));  // This reopens the object.
    whole += ',';
  }
  if (has_lines) whole.append("\n").append(static_cast<std::size_t>(style.indent), ' ');
  whole.append(JsonValue(key).text(style)).append(has_lines ? ": " : ":").append(value_text);
  return whole.append(has_lines ? "\n}" : "}");
}

void JsonValue::set_bool(bool value) { *json_ = value; }
void JsonValue::set_signed(std::int64_t value) { *json_ = value; }
void JsonValue::set_unsigned(std::uint64_t value) { *json_ = value; }
void JsonValue::set_double(double value) { *json_ = value; }
void JsonValue::set_string(std::string_view value) { *json_ = std::string(value); }

std::string json_for_output(const JsonValue& value) {
  return value.text({.indent = 1, .ascii = true}) + '\n';
}

void json_detail::throw_unknown_name(JsonView name) {
  throw std::invalid_argument("unknown name " + name.text());
}

}  // namespace vpmu
