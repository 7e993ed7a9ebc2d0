// SPDX-License-Identifier: GPL-2.0-or-later
// nlohmann::json, with the common types that it does not know.
#pragma once

#include <nlohmann/json.hpp>

#include <chrono>
#include <optional>

#include "harness/base/version.hpp"

namespace vpmu {

// The library parses any depth, but overflows the stack when it copies or prints the result.
// Throws nlohmann::json::parse_error, or std::length_error past the limit.
inline nlohmann::json parse_json(std::string_view text) {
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
  return nlohmann::json::parse(text);
}

// In ASCII, as it may go to a terminal.
inline std::string json_for_output(const nlohmann::json& json) {
  return json.dump(1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace vpmu

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

template <>
struct nlohmann::adl_serializer<std::chrono::duration<double>> {
  static void to_json(json& out, std::chrono::duration<double> seconds) { out = seconds.count(); }
  static void from_json(const json& in, std::chrono::duration<double>& seconds) {
    seconds = std::chrono::duration<double>(in.get<double>());
  }
};

template <>
struct nlohmann::adl_serializer<vpmu::Version> {
  static void to_json(json& out, const vpmu::Version& version) { out = to_text(version); }
  static void from_json(const json& in, vpmu::Version& version) {
    version = vpmu::parse_version(in.get<std::string>()).value_or(vpmu::Version{});
  }
};
