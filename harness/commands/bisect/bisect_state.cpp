// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/bisect/bisect_state.hpp"

#include <fmt/format.h>

#include "harness/base/errors.hpp"
#include "harness/base/json_value.hpp"

namespace vpmu::bisect {

const auto& json_names(Verdict /*verdict*/) { return verdict_names; }

void json_fields(JsonFields& field, Trial& trial) {
  field.required("verdict", trial.verdict);
  field.required("runs", trial.runs);
  field.required("failures", trial.failures);
  field.required("detail", trial.detail);
  field.required("died", trial.died);
}

namespace {

// Trials on another CPU cannot be mixed with these, so the message passes their verdicts on.
[[noreturn]] void refuse_search_of_release_0_1(
    const fs::path& file, const std::vector<std::pair<std::string, Trial>>& trials) {
  std::vector<std::string> verdicts;
  for (const auto& [commit, trial] : trials) verdicts.push_back(commit + ' ' + to_text(trial));
  throw SetupError(
      "release 0.1 began the bisection in {} on a lab CPU that it did not record; start again with "
      "another --out, and narrow --good and --bad by its verdicts: {}",
      file.string(), fmt::join(verdicts, ", "));
}

}  // namespace

BisectState::BisectState(fs::path file, const Question& question)
    : file_(std::move(file)), question_(question.key) {
  if (!fs::exists(file_)) return;
  try {
    const JsonValue parsed = JsonValue::parse(read_file(file_));
    const JsonView stored = parsed.view();
    if (stored.at("format").text() != std::to_string(bisect_state_format)) {
      throw SetupError("{} has a format that this vpmucheck does not read", file_.string());
    }
    if (stored.at("finished").as_bool()) return;
    for (const JsonView item : stored.at("trials").items()) {
      const std::vector<JsonView> pair = item.items();
      trials_.emplace_back(pair.at(0).as_string(), pair.at(1).as<Trial>());
    }
    const std::optional<JsonView> real_cpus = stored.find("real_cpus");
    if (!real_cpus || !real_cpus->as_bool()) refuse_search_of_release_0_1(file_, trials_);
    const std::string& key = stored.at("question").as_string();
    if (key != question.key && (key.empty() || key != question.key_of_release_0_2)) {
      throw SetupError("{} holds another, unfinished bisection; remove it or choose another --out",
                       file_.string());
    }
  } catch (const SetupError&) {
    throw;
  } catch (const std::exception& error) {
    throw SetupError("{} is damaged: {}", file_.string(), error.what());
  }
}

std::optional<Trial> BisectState::find(const std::string& commit, unsigned runs) const {
  for (const auto& [tried, trial] : trials_) {
    if (tried == commit && (trial.verdict != Verdict::pass || trial.runs >= runs)) return trial;
  }
  return std::nullopt;
}

void BisectState::add(const std::string& commit, const Trial& trial) {
  trials_.emplace_back(commit, trial);
  save(false);
}

Trial BisectState::find_or_try(const std::string& commit, unsigned runs, bool is_an_end,
                               const std::function<Trial()>& attempt) {
  if (const auto earlier = find(commit, runs)) return *earlier;
  Trial trial = attempt();
  if (trial.verdict != Verdict::skip || !is_an_end) add(commit, trial);
  return trial;
}

void BisectState::close() { save(true); }

void BisectState::save(bool finished) const {
  JsonValue trials = JsonValue::array();
  for (const auto& [commit, trial] : trials_) {
    JsonValue pair = JsonValue::array();
    pair.push_back(commit);
    pair.push_back(trial);
    trials.push_back(std::move(pair));
  }
  JsonValue stored = JsonValue::object({{"format", bisect_state_format},
                                        {"question", question_},
                                        {"finished", finished},
                                        {"real_cpus", true}});
  stored.set("trials", std::move(trials));
  write_file(file_, stored.text({.indent = 1}) + '\n');
}

}  // namespace vpmu::bisect
