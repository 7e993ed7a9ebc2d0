// SPDX-License-Identifier: GPL-2.0-or-later
#include "ci/selftest/mutants/score.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "harness/base/errors.hpp"

namespace vpmu::mutants {
namespace {

constexpr std::size_t least_percent = 95;
constexpr const char* score_file = "score.json";
constexpr const char* surveys_file = "surveys.json";

bool is_reached(const Score& score, std::size_t number) {
  return std::ranges::any_of(score.surveys,
                             [&](const auto& named) { return named.second.reaches(number); });
}

std::string share(std::size_t count, std::size_t whole) {
  return fmt::format("{} of {} ({:.1f}%)", count, whole,
                     100.0 * static_cast<double>(count) / static_cast<double>(whole));
}

}  // namespace

void json_fields(JsonFields& field, Mutant& mutant) {
  field("id", mutant.id);
  field("file", mutant.file);
  field("site", mutant.site);
  field("function", mutant.function);
  field("rule", mutant.rule);
  field("before", mutant.before);
  field("after", mutant.after);
}

void json_fields(JsonFields& field, Catch& caught) {
  field("host", caught.host);
  field("test", caught.test);
  field("failure", caught.failure);
}

void json_fields(JsonFields& field, Survey& survey) {
  field("reached_at_load", survey.reached_at_load);
  field("tests", survey.tests);
}

Score load_score(const fs::path& folder) {
  const JsonValue file = JsonValue::parse(read_file(folder / score_file));
  const JsonValue surveys = JsonValue::parse(try_read_file(folder / surveys_file).value_or("{}"));
  const JsonView stored = file.view();
  Score score{.possible = stored.at("possible").as<std::size_t>(),
              .drawn = stored.at("drawn").as<std::vector<Mutant>>(),
              .surveys = surveys.view().as<decltype(Score::surveys)>(),
              .finished = stored.at("finished").as<decltype(Score::finished)>()};
  for (const JsonView pair : stored.at("caught").items())
    score.caught[pair.items().at(0).as<std::size_t>()] = pair.items().at(1).as<Catch>();
  return score;
}

void save_score(const Score& score, const fs::path& folder) {
  JsonValue catches = JsonValue::array();
  for (const auto& [number, caught] : score.caught) {
    JsonValue pair;
    pair.push_back(number);
    pair.push_back(caught);
    catches.push_back(std::move(pair));
  }
  write_file(folder / score_file,
             json_for_output(JsonValue::object({{"possible", score.possible},
                                                {"drawn", score.drawn},
                                                {"caught", std::move(catches)},
                                                {"finished", score.finished}})));
}

void save_surveys(const Score& score, const fs::path& folder) {
  write_file(folder / surveys_file, JsonValue(score.surveys).text());
}

Unseen load_unseen(const fs::path& file) {
  Unseen unseen;
  std::vector<std::string> ids;
  for (const std::string& line : split(read_typed_file(file, "list of mutants", 1 << 20), '\n')) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::vector<std::string> found{std::istream_iterator<std::string>(words), {}};
    if (found.empty()) continue;
    if (std::isspace(static_cast<unsigned char>(line[0])) == 0) {
      ids.insert(ids.end(), found.begin(), found.end());
      continue;
    }
    for (const std::string& id : std::exchange(ids, {})) unseen[id] = line;
  }
  if (!ids.empty()) throw SetupError("{} gives no reason for {}", file.string(), ids.front());
  return unseen;
}

bool print_score(const Score& score, const Unseen& unseen) {
  std::string text = "Emulated results, from the lab\n";
  std::size_t hidden = 0;
  bool is_list_right = true;
  for (std::size_t number = 0; number < score.drawn.size(); ++number) {
    const Mutant& mutant = score.drawn[number];
    const bool is_caught = score.caught.contains(number);
    const bool is_unseen = unseen.contains(mutant.id);
    if (!is_caught && is_unseen) ++hidden;
    if (is_caught != is_unseen) continue;
    if (is_caught) is_list_right = false;
    const std::string verdict =
        is_caught ? "is listed as unseen, and caught by " + score.caught.at(number).test
        : is_reached(score, number) ? "survived"
                                    : "was never reached";
    text += fmt::format("{} in {} {}\n  - {}\n  + {}\n", mutant.id, mutant.function, verdict,
                        mutant.before, mutant.after);
  }
  text += fmt::format("The rules make {} mutants. Of those drawn, the suites caught {}.\n",
                      score.possible, share(score.caught.size(), score.drawn.size()));
  text += fmt::format("{} cannot be seen. Of the rest, they caught {}.\n", hidden,
                      share(score.caught.size(), score.drawn.size() - hidden));
  write_all(STDOUT_FILENO, text);
  return is_list_right &&
         100 * score.caught.size() >= least_percent * (score.drawn.size() - hidden);
}

}  // namespace vpmu::mutants
