// SPDX-License-Identifier: GPL-2.0-or-later
// This is the plain interface to JSON. Only json_value.cpp instantiates nlohmann's templates, which
// would cost several seconds in each translation unit that used them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "harness/base/tables.hpp"
#include "harness/base/version.hpp"

namespace vpmu {

// Every style replaces bytes that are not UTF-8, because a console may hold any bytes.
struct JsonStyle {
  int indent = -1;     // A negative indent puts the whole text on one line.
  bool ascii = false;  // Other characters are escaped, so that the text is safe on a terminal.
};

struct JsonSyntaxError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// A view reads a JsonValue, which must outlive it. An accessor throws a std::exception if the value
// has another type.
class JsonView {
 public:
  explicit JsonView(const nlohmann::json& json) : json_(&json) {}

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_string() const;
  [[nodiscard]] bool as_bool() const;
  [[nodiscard]] std::uint64_t as_integer() const;  // A negative number wraps around.
  [[nodiscard]] double as_double() const;
  [[nodiscard]] const std::string& as_string() const;
  [[nodiscard]] std::vector<JsonView> items() const;
  [[nodiscard]] std::vector<std::pair<std::string_view, JsonView>> members() const;
  void require_object() const;

  // Returns nothing if the key is absent, or if the value is not an object.
  [[nodiscard]] std::optional<JsonView> find(std::string_view key) const;
  [[nodiscard]] JsonView at(std::string_view key) const;

  [[nodiscard]] std::string text(JsonStyle style = {}) const;

  // Converts the value to any type that a JsonValue can be made from.
  template <typename T>
  [[nodiscard]] T as() const;

 private:
  const nlohmann::json* json_;
};

struct JsonMember;

// A JsonValue converts implicitly from numbers, strings, durations, versions, optionals, ranges,
// maps with string keys, enumerations, and structs that have a json_fields(). An enumeration is
// stored by name if `json_names(Enum)` returns its table of Named rows, and otherwise by number.
// That function must be declared beside the enumeration, so that all translation units agree.
class JsonValue {
 public:
  JsonValue();  // The value is null.
  template <typename T>
  JsonValue(const T& value);
  JsonValue(JsonValue&& other) noexcept;
  JsonValue& operator=(JsonValue&& other) noexcept;
  ~JsonValue();

  static JsonValue array();
  static JsonValue object();
  static JsonValue object(std::initializer_list<JsonMember> members);

  // Throws JsonSyntaxError, or std::length_error if the text is nested too deeply.
  static JsonValue parse(std::string_view text);
  static std::optional<JsonValue> try_parse(std::string_view text);

  // A null value becomes an array or an object when the first item or member is added.
  void push_back(JsonValue item);
  void set(std::string_view key, JsonValue value);

  [[nodiscard]] JsonView view() const { return JsonView(*json_); }
  [[nodiscard]] std::string text(JsonStyle style = {}) const;

  // Returns the text of an object with one more member, whose value is JSON text already. This lets
  // a caller serialize a large value once and use it often.
  [[nodiscard]] std::string text_with_member(std::string_view key, std::string_view value_text,
                                             JsonStyle style = {}) const;

 private:
  void set_bool(bool value);
  void set_signed(std::int64_t value);
  void set_unsigned(std::uint64_t value);
  void set_double(double value);
  void set_string(std::string_view value);

  std::unique_ptr<nlohmann::json> json_;
};

struct JsonMember {
  std::string_view key;
  mutable JsonValue value;  // It is mutable so that it can be moved out of an initializer list.
};

// Returns what a verb prints for `--json`: indented ASCII that ends with a newline.
std::string json_for_output(const JsonValue& value);

// A struct gets a JSON form through one function in its namespace, which serves both directions:
//
//   void json_fields(JsonFields& field, Point& point) {
//     field("x", point.x);
//     field("y", point.y);
//   }
class JsonFields {
 public:
  explicit JsonFields(JsonValue& output) : output_(&output) {}
  explicit JsonFields(JsonView input) : input_(input) { input.require_object(); }

  // A member keeps its default if its key is absent, so that older files still open.
  template <typename T>
  void operator()(std::string_view key, T& member) {
    if (output_ != nullptr) {
      output_->set(key, member);
    } else if (const std::optional<JsonView> value = input_->find(key)) {
      member = value->as<T>();
    }
  }

  // Reading throws if this key is absent.
  template <typename T>
  void required(std::string_view key, T& member) {
    if (input_) std::ignore = input_->at(key);
    (*this)(key, member);
  }

  [[nodiscard]] bool is_reading() const { return input_.has_value(); }

  // Returns whether an object is being read that lacks this key.
  [[nodiscard]] bool lacks(std::string_view key) const { return input_ && !input_->find(key); }

 private:
  JsonValue* output_ = nullptr;
  std::optional<JsonView> input_;
};

namespace json_detail {

template <typename T>
concept IsOptional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <typename T>
concept IsDuration = std::is_same_v<T, std::chrono::duration<typename T::rep, typename T::period>>;
template <typename T>
concept IsMap = requires { typename T::mapped_type; };
template <typename T>
concept IsPath = requires(const T& path) { path.native(); };
template <typename T>
concept HasNames = requires(T value) { json_names(value); };
template <typename T>
concept HasFields = requires(JsonFields& fields, T& value) { json_fields(fields, value); };

[[noreturn]] void throw_unknown_name(JsonView name);

}  // namespace json_detail

template <typename T>
JsonValue::JsonValue(const T& value) : JsonValue() {
  using namespace json_detail;
  if constexpr (std::is_same_v<T, bool>) {
    set_bool(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    set_double(value);
  } else if constexpr (std::is_signed_v<T>) {
    set_signed(value);
  } else if constexpr (std::is_unsigned_v<T>) {
    set_unsigned(value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    set_string(value);
  } else if constexpr (IsPath<T>) {
    set_string(value.native());
  } else if constexpr (std::is_same_v<T, Version>) {
    set_string(to_text(value));
  } else if constexpr (HasNames<T>) {
    set_string(row_for(json_names(value), value).name);
  } else if constexpr (std::is_enum_v<T>) {
    set_signed(static_cast<std::int64_t>(value));
  } else if constexpr (IsDuration<T>) {
    *this = value.count();
  } else if constexpr (IsOptional<T>) {
    if (value) *this = *value;
  } else if constexpr (HasFields<T>) {
    JsonFields fields(*this);
    json_fields(fields, const_cast<T&>(value));  // Writing changes no member.
  } else if constexpr (IsMap<T>) {
    *this = object();
    for (const auto& [key, member] : value) set(key, member);
  } else {
    *this = array();
    for (const auto& item : value) push_back(item);
  }
}

template <typename T>
T JsonView::as() const {
  using namespace json_detail;
  if constexpr (std::is_same_v<T, bool>) {
    return as_bool();
  } else if constexpr (std::is_floating_point_v<T>) {
    return as_double();
  } else if constexpr (HasNames<T>) {
    for (const auto& row : json_names(T{})) {
      if (as_string() == row.name) return row.value;
    }
    throw_unknown_name(*this);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<T>(as_integer());
  } else if constexpr (std::is_same_v<T, std::string> || IsPath<T>) {
    return as_string();
  } else if constexpr (std::is_same_v<T, Version>) {
    return parse_version(as_string()).value_or(Version{});
  } else if constexpr (IsDuration<T>) {
    return T(as<typename T::rep>());
  } else if constexpr (IsOptional<T>) {
    return is_null() ? T() : T(as<typename T::value_type>());
  } else if constexpr (HasFields<T>) {
    T value{};
    JsonFields fields(*this);
    json_fields(fields, value);
    return value;
  } else if constexpr (IsMap<T>) {
    T map;
    for (const auto& member : members())
      map[std::string(member.first)] = member.second.template as<typename T::mapped_type>();
    return map;
  } else {
    T range;
    for (const JsonView item : items()) {
      if constexpr (requires { typename T::key_type; }) {
        range.insert(item.as<typename T::value_type>());
      } else {
        range.push_back(item.as<typename T::value_type>());
      }
    }
    return range;
  }
}

}  // namespace vpmu
