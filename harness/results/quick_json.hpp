// SPDX-License-Identifier: GPL-2.0-or-later
// Reads stored results with simdjson, as nlohmann::json takes longer only to scan a large report's
// files than the whole report may take. That one still writes them, and says what is wrong with
// one.
#pragma once

#include <simdjson.h>

#include <algorithm>
#include <map>
#include <vector>

#include "harness/base/json.hpp"

// Defines how both libraries read a type, and how it is written. A field that is absent keeps its
// default, so that a file still opens once later releases have added fields.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define VPMU_READ_IF_NAMED(field) \
  if (key == std::string_view(#field, sizeof(#field) - 1)) return quick::read(in, out.field);
#define STORED_FIELDS(Type, ...)                                               \
  NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Type, __VA_ARGS__)           \
  void read_field(std::string_view key, quick::Element in, Type& out) {        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(VPMU_READ_IF_NAMED, __VA_ARGS__)) \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace vpmu::quick {

using Element = simdjson::dom::element;

template <typename T>
void read(Element in, std::optional<T>& out);
template <typename T>
void read(Element in, std::vector<T>& out);
template <typename T>
void read(Element in, std::map<std::string, T>& out);

template <typename T>
void read(Element in, T& out) {
  if constexpr (std::is_same_v<T, std::string>) {
    out = in.get_string().value();
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double>) {
    out = in.get<T>().value();
  } else if constexpr (std::is_unsigned_v<T>) {
    out = static_cast<T>(in.get_uint64().value());
  } else if constexpr (requires { read_field("", in, out); }) {
    for (const auto [key, value] : simdjson::dom::object(in)) read_field(key, value, out);
  } else if constexpr (std::is_enum_v<T>) {
    // Each of the few names is converted once.
    thread_local std::vector<std::pair<std::string, T>> known;
    const std::string_view name = in;
    auto found = std::ranges::find(known, name, &std::pair<std::string, T>::first);
    if (found == known.end()) found = known.emplace(found, name, nlohmann::json(name).get<T>());
    out = found->second;
  } else {
    out = (in.is_string() ? nlohmann::json(in.get_string().value())
                          : nlohmann::json::parse(simdjson::minify(in)))
              .get<T>();
  }
}

template <typename T>
void read(Element in, std::optional<T>& out) {
  out.reset();
  if (!in.is_null()) read(in, out.emplace());
}

template <typename T>
void read(Element in, std::vector<T>& out) {
  const simdjson::dom::array items(in);
  out.clear();
  out.reserve(items.size());
  for (const Element item : items) read(item, out.emplace_back());
}

template <typename T>
void read(Element in, std::map<std::string, T>& out) {
  out.clear();
  for (const auto [key, value] : simdjson::dom::object(in)) read(value, out[std::string(key)]);
}

// The result lasts until this thread's next call. Throws simdjson::simdjson_error.
inline Element parse(const std::string& text) {
  // simdjson 3.0 chooses its code by CPUID alone, though a kernel may have turned AVX off.
  [[maybe_unused]] static const bool has_chosen = [] {
    if (__builtin_cpu_supports("avx2") == 0)
      simdjson::get_active_implementation() = simdjson::builtin_implementation();
    return true;
  }();
  constexpr std::size_t max_depth = 16;  // parse_json() judges what is deeper
  thread_local simdjson::dom::parser parser;
  if (parser.max_depth() != max_depth && parser.allocate(0, max_depth) != simdjson::SUCCESS)
    throw std::bad_alloc();
  return parser.parse(text).value();
}

}  // namespace vpmu::quick
