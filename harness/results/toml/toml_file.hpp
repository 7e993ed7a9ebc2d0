// SPDX-License-Identifier: GPL-2.0-or-later
// These functions read the TOML files that users write, and are strict. Each refusal names the file
// and the line. Only this folder includes toml++, so that its templates are compiled once.
#pragma once

#include <toml++/toml.h>

#include "harness/base/files.hpp"

namespace vpmu::toml_file {

// `what` names the kind of file in messages.
toml::table parse(const fs::path& file, const char* what, std::size_t max_bytes);

// Returns the tables of [[name]]. Any other key but `format` is refused.
std::vector<const toml::table*> tables_named(const toml::table& document, std::string_view name);

std::string located(const toml::source_region& where, std::string_view text);
[[noreturn]] void refuse(const toml::source_region& where, std::string_view cause);
[[noreturn]] void refuse_unknown(const toml::key& key);

std::uint64_t number_in(const toml::node& node, std::string_view key, std::uint64_t most);

// These functions refuse an empty text. The last two accept one text or a list.
std::string text_in(const toml::node& node, std::string_view key);
std::vector<std::string> texts_in(const toml::node& node, std::string_view key);
std::vector<std::string> globs_in(const toml::node& node, std::string_view key);

}  // namespace vpmu::toml_file
