// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/bisect/bisect_state.hpp"

#include "harness/base/errors.hpp"
#include "harness/base/json.hpp"

namespace vpmu::bisect {

using Json = nlohmann::json;

NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::skip, "skip"},
                                       {Verdict::pass, "pass"},
                                       {Verdict::fail, "fail"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, verdict, runs, failures, detail, died)

bool has_cpus_of_release_0_1(const fs::path& file) {
  try {
    const Json stored = parse_json(read_file(file));
    return !stored.at("finished") && !stored.value("real_cpus", false);
  } catch (const std::exception&) {
    return false;  // BisectState says what is wrong with one that exists
  }
}

BisectState::BisectState(fs::path file, std::string question)
    : file_(std::move(file)),
      question_(std::move(question)),
      has_real_cpus_(!has_cpus_of_release_0_1(file_)) {
  if (!fs::exists(file_)) return;
  try {
    const Json stored = parse_json(read_file(file_));
    if (stored.at("format") != bisect_state_format) {
      throw SetupError("{} has a format that this vpmucheck does not read", file_.string());
    }
    if (stored.at("finished")) return;
    if (stored.at("question") != question_) {
      throw SetupError("{} holds another, unfinished bisection; remove it or choose another --out",
                       file_.string());
    }
    stored.at("trials").get_to(trials_);
  } catch (const Json::exception& error) {
    throw SetupError("{} is damaged: {}", file_.string(), error.what());
  } catch (const std::length_error& error) {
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
  const Json stored{{"format", bisect_state_format},
                    {"question", question_},
                    {"finished", finished},
                    {"real_cpus", has_real_cpus_},
                    {"trials", trials_}};
  write_file(file_, stored.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace vpmu::bisect
