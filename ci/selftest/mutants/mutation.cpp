// SPDX-License-Identifier: GPL-2.0-or-later
#include "ci/selftest/mutants/mutation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <random>

namespace vpmu::mutants {
namespace {

struct Swap {
  std::string rule;
  std::string text;
};

// Returns the tokens as one line, with a space wherever the source has white space.
std::string text_of(std::span<const Token> tokens, const Token* swapped = nullptr,
                    const std::string& replacement = "") {
  std::string text;
  for (std::size_t end = tokens.front().offset; const Token& token : tokens) {
    if (token.offset > end) text += ' ';
    text += &token == swapped ? replacement : token.text;
    end = token.offset + token.text.size();
  }
  return text;
}

std::string next_number(const std::string& text) {
  std::size_t digits = 0;
  const std::uint64_t value = std::stoull(text, &digits, 0);
  const std::uint64_t other = value == 1 ? 0 : value + 1;
  return (text.starts_with("0x") ? fmt::format("{:#x}", other) : std::to_string(other)) +
         text.substr(digits);
}

// A cast to a pointer does not end an operand.
bool follows_an_operand(std::span<const Token> tokens, std::size_t at) {
  if (at == 0 || tokens[at - 1].text == "return") return false;
  const Token& last = tokens[at - 1];
  return last.is_word() || last.text == "]" || (last.text == ")" && tokens[at - 2].text != "*");
}

// The difference of two plain variables may be one of pointers, which cannot be added.
bool subtracts_a_variable(std::span<const Token> tokens, std::size_t at) {
  return tokens[at].text == "-" &&
         std::islower(static_cast<unsigned char>(tokens[at + 1].text[0])) != 0 &&
         (at + 2 == tokens.size() || (tokens[at + 2].text != "(" && tokens[at + 2].text != "->"));
}

std::optional<Swap> swap_for(std::span<const Token> tokens, std::size_t at) {
  using Table = std::map<std::string, std::string>;
  static const Table constants{{"true", "false"}, {"false", "true"}};
  static const Table bounds{{"<", "<="}, {"<=", "<"},    {">", ">="},
                            {">=", ">"}, {"min", "max"}, {"min_t", "max_t"}};
  static const Table unary{{"!", ""}, {"~", ""}, {"++", "--"}, {"--", "++"}};
  static const Table binary{{"==", "!="}, {"!=", "=="}, {"&&", "||"}, {"||", "&&"},
                            {"+", "-"},   {"-", "+"},   {"&", "|"},   {"|", "&"},
                            {"^", "|"},   {"<<", ">>"}, {">>", "<<"}, {"+=", "-="},
                            {"-=", "+="}, {"&=", "|="}, {"|=", "&="}, {"^=", "|="}};
  const std::string& text = tokens[at].text;
  if (std::isdigit(static_cast<unsigned char>(text[0])) != 0)
    return Swap{"constant", next_number(text)};
  if (constants.contains(text)) return Swap{"constant", constants.at(text)};
  if (bounds.contains(text)) return Swap{"bound", bounds.at(text)};
  if (unary.contains(text)) return Swap{"operator", unary.at(text)};
  if (binary.contains(text) && follows_an_operand(tokens, at) && !subtracts_a_variable(tokens, at))
    return Swap{"operator", binary.at(text)};
  return std::nullopt;
}

std::vector<Swap> swaps_for(const Site& site) {
  const std::vector<Token>& tokens = site.tokens;
  std::vector<Swap> swaps;
  const bool is_condition = site.kind == Site::Kind::condition;
  if (is_condition) swaps.push_back({"negation", fmt::format("!({})", text_of(tokens))});
  // A `return` with a value is never dropped, because the function could then end without a value.
  const bool returns_a_value = tokens[0].text == "return" && tokens.size() > 2;
  if (site.kind == Site::Kind::statement && !returns_a_value) swaps.push_back({"statement", ""});
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    // Dropping a leading `!` would often repeat the negation.
    if (is_condition && at == 0 && tokens[0].text == "!") continue;
    if (const auto swap = swap_for(tokens, at))
      swaps.push_back({swap->rule, text_of(tokens, &tokens[at], swap->text)});
  }
  return swaps;
}

}  // namespace

std::vector<Mutant> mutants_of(const std::string& file, std::string_view source) {
  std::vector<Mutant> mutants;
  std::map<unsigned, unsigned> on_line;
  for (std::size_t index = 0; const Site& site : sites_in(source)) {
    const unsigned line = site.tokens.front().line;
    for (const Swap& swap : swaps_for(site)) {
      mutants.push_back({fmt::format("{}:{}.{}", file, line, ++on_line[line]), file, index,
                         site.function, swap.rule, text_of(site.tokens), swap.text});
    }
    ++index;
  }
  return mutants;
}

std::vector<Mutant> draw(std::vector<Mutant> all, std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  while (all.size() > count)
    all.erase(all.begin() + static_cast<std::ptrdiff_t>(random() % all.size()));
  return all;
}

std::string planted(const std::string& file, std::string source, const std::vector<Mutant>& drawn) {
  const std::vector<Site> sites = sites_in(source);
  // The last site is edited first, so that the offsets of the others stay valid.
  std::map<std::size_t, std::string, std::greater<>> choices;
  for (std::size_t number = 0; number < drawn.size(); ++number) {
    const Mutant& mutant = drawn[number];
    if (mutant.file != file) continue;
    choices[mutant.site] +=
        sites.at(mutant.site).kind == Site::Kind::statement
            ? fmt::format("if (MUTANT({})) {{ {} }} else ", number, mutant.after)
            : fmt::format("MUTANT({}) ? ({}) : ", number, mutant.after);
  }
  for (const auto& [index, choice] : choices) {
    const Site& site = sites[index];
    const bool is_statement = site.kind == Site::Kind::statement;
    source.insert(site.tokens.back().offset + site.tokens.back().text.size(),
                  is_statement ? " }" : "))");
    source.insert(site.tokens.front().offset, is_statement ? "{ " + choice : '(' + choice + '(');
  }
  return source;
}

}  // namespace vpmu::mutants
