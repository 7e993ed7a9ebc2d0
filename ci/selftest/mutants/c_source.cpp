// SPDX-License-Identifier: GPL-2.0-or-later
#include "ci/selftest/mutants/c_source.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace vpmu::mutants {
namespace {

bool is_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// Returns the length of the comment, directive or white space that the text starts with, or 0.
std::size_t length_to_skip(std::string_view text) {
  const auto up_to = [&](std::size_t end) { return std::min(end, text.size()); };
  if (text.starts_with("/*")) return up_to(text.find("*/")) + 2;
  if (text.starts_with("//")) return up_to(text.find('\n'));
  if (!text.starts_with('#')) return std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : 0;
  std::size_t end = text.find('\n');
  while (end != std::string_view::npos && text[end - 1] == '\\') end = text.find('\n', end + 1);
  return up_to(end);
}

std::size_t length_of_token(std::string_view text) {
  constexpr std::array<std::string_view, 19> operators{"<<=", ">>=", "...", "->", "++", "--", "<<",
                                                       ">>",  "<=",  ">=",  "==", "!=", "&&", "||",
                                                       "+=",  "-=",  "&=",  "|=", "^="};
  if (is_letter(text[0]))
    return static_cast<std::size_t>(std::ranges::find_if_not(text, is_letter) - text.begin());
  if (text[0] == '"') {
    std::size_t end = 1;
    while (text.at(end) != '"') end += text[end] == '\\' ? 2U : 1U;
    return end + 1;
  }
  const auto* found =
      std::ranges::find_if(operators, [&](auto one) { return text.starts_with(one); });
  return found != operators.end() ? found->size() : 1;
}

std::vector<Token> tokens_of(std::string_view source) {
  std::vector<Token> tokens;
  unsigned line = 1;
  for (std::size_t offset = 0; offset < source.size();) {
    const std::string_view rest = source.substr(offset);
    std::size_t length = length_to_skip(rest);
    if (length == 0) {
      length = length_of_token(rest);
      tokens.push_back({std::string(rest.substr(0, length)), offset, line});
    }
    line += static_cast<unsigned>(std::ranges::count(rest.substr(0, length), '\n'));
    offset += length;
  }
  return tokens;
}

bool starts_with_any(const std::string& word, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return word.starts_with(start); });
}

class SiteFinder {
 public:
  explicit SiteFinder(std::string_view source) : tokens_(tokens_of(source)) {}

  std::vector<Site> find() && {
    for (std::size_t at = 0; at < tokens_.size(); at = next_after(at)) {
      if (text(at) == "(") function_ = text(at - 1);
      if (text(at) == "{" && text(at - 1) == ")") read_body(at + 1, next_after(at));
    }
    return std::move(sites_);
  }

 private:
  [[nodiscard]] const std::string& text(std::size_t at) const { return tokens_.at(at).text; }

  // Returns the index after this token, or after its closing bracket if it opens a pair.
  [[nodiscard]] std::size_t next_after(std::size_t at) const {
    int depth = 0;
    do {
      const std::string& one = text(at++);
      if (one == "(" || one == "[" || one == "{") ++depth;
      if (one == ")" || one == "]" || one == "}") --depth;
    } while (depth > 0);
    return at;
  }

  // Returns the index of the first token that is one of `ends` and lies outside any brackets.
  [[nodiscard]] std::size_t find_any(std::size_t at,
                                     std::initializer_list<std::string_view> ends) const {
    while (std::ranges::count(ends, text(at)) == 0) at = next_after(at);
    return at;
  }

  void add(Site::Kind kind, std::size_t begin, std::size_t end) {
    const auto range = std::span(tokens_).subspan(begin, end - begin);
    if (!range.empty()) sites_.push_back({kind, function_, {range.begin(), range.end()}});
  }

  // The nesting of statements does not matter here, so each head is read and then stepped over.
  void read_body(std::size_t at, std::size_t end) {
    while (at < end) {
      const std::string& word = text(at);
      if (word == "{" || word == "}" || word == "else" || word == ";") {
        ++at;
      } else if (word == "case" || text(at + 1) == ":") {
        at = find_any(at, {":"}) + 1;
      } else if (word == "if" || word == "while" || word == "switch" || word == "for" ||
                 word.find("for_each") != std::string::npos) {
        read_head(at);
        at = next_after(at + 1);
      } else {
        at = read_statement(at);
      }
    }
  }

  void read_head(std::size_t at) {
    const std::size_t close = next_after(at + 1) - 1;
    if (text(at) == "if" || text(at) == "while") add(Site::Kind::condition, at + 2, close);
    if (text(at) != "for") return;
    const std::size_t first = find_any(at + 2, {";"});
    const std::size_t second = find_any(first + 1, {";"});
    if (!declares(at + 2)) add(Site::Kind::value, at + 2, first);
    add(Site::Kind::condition, first + 1, second);
    add(Site::Kind::value, second + 1, close);
  }

  [[nodiscard]] bool declares(std::size_t at) const {
    return text(at) != "return" && text(at) != "goto" && tokens_[at].is_word() &&
           (tokens_.at(at + 1).is_word() || text(at + 1) == "*");
  }

  std::size_t read_statement(std::size_t at) {
    const std::size_t end = find_any(at, {";"});
    if (declares(at)) {
      read_initializers(at, end);
    } else if (!starts_with_any(text(at), {"BUILD_BUG", "WARN_ON", "lockdep_", "pr_", "printk",
                                           "DECLARE_", "fallthrough"})) {
      add(Site::Kind::statement, at, end + 1);
    }
    return end + 1;
  }

  void read_initializers(std::size_t at, std::size_t end) {
    for (; at < end; ++at) {
      if (text(at) != "=" || text(at + 1) == "{") continue;
      const std::size_t last = find_any(at, {",", ";", "}"});
      add(Site::Kind::value, at + 1, last);
      at = last;
    }
  }

  std::vector<Token> tokens_;
  std::string function_;
  std::vector<Site> sites_;
};

}  // namespace

bool Token::is_word() const { return is_letter(text.front()); }

std::vector<Site> sites_in(std::string_view source) { return SiteFinder(source).find(); }

}  // namespace vpmu::mutants
