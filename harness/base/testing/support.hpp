// SPDX-License-Identifier: GPL-2.0-or-later
// The project's own tests share these helpers.
#pragma once
#include <gmock/gmock.h>

#include "harness/base/errors.hpp"
#include "harness/base/files.hpp"
#include "harness/base/supervisor.hpp"

namespace vpmu {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline fs::path source_file(std::string_view name) { return fs::path(VPMU_SOURCE_DIR) / name; }

inline fs::path file_holding(std::string_view content, std::string_view name = "file") {
  fs::path file = make_scratch_folder("test") / name;
  write_file(file, content);
  return file;
}

// Returns the text with one space after each word, so that a test need not know where lines break.
inline std::string in_one_line(std::string_view text) {
  std::string words;
  for (const std::string& line : split(text, '\n')) {
    for (const std::string& word : split(line, ' ')) words += word + ' ';
  }
  return words;
}

// Returns the message of the SetupError that `attempt` throws.
std::string refusal_of(const auto& attempt) {
  try {
    attempt();
  } catch (const SetupError& error) {
    return error.what();
  }
  return "it was not refused";
}

// A ScopedVariable sets an environment variable, and restores it at the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) previous_ = old;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { previous_ ? setenv(name_, previous_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

}  // namespace vpmu
