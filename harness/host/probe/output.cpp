// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/probe/output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/base/files.hpp"
#include "harness/base/json_value.hpp"
#include "harness/base/text.hpp"

namespace vpmu::probe {
namespace {

std::optional<double> cost_of_rdpmc(const perf::Checkup& seen) {
  return seen.rdpmc.finished && seen.rdpmc.allowed ? std::optional(seen.rdpmc.nanoseconds)
                                                   : std::nullopt;
}

std::optional<double> cost_of_write(const perf::Checkup& seen) {
  return seen.write.finished ? std::optional(seen.write.nanoseconds) : std::nullopt;
}

std::string costs_as_text(const perf::Checkup& seen) {
  const auto time = [](double nanoseconds) {
    return nanoseconds < 1000 ? fmt::format("{:.0f} ns", nanoseconds)
                              : fmt::format("{:.1f} us", nanoseconds / 1000);
  };
  std::string text;
  if (const auto cost = cost_of_rdpmc(seen))
    text += fmt::format("An RDPMC takes {}.\n", time(*cost));
  if (const auto cost = cost_of_write(seen))
    text += fmt::format("A counter write takes {}, with perf's stop and start around it.\n",
                        time(*cost));
  return text;
}

JsonValue feature_as_json(const FeatureVerdict& feature) {
  JsonValue obstacles = JsonValue::array();
  for (const Obstacle& one : feature.obstacles) {
    obstacles.push_back(
        JsonValue::object({{"cause", one.cause}, {"remedy", one.remedy}, {"ask", one.ask}}));
  }
  return JsonValue::object({{"name", feature.name},
                            {"title", feature.title},
                            {"verdict", words_for(feature.support).name},
                            {"obstacles", std::move(obstacles)}});
}

}  // namespace

std::string heading_for(const Surroundings& here) {
  return on_one_line(fmt::format("{}{}, Linux {}, {}", here.cpu.brand,
                                 here.cpu.is_emulated() ? " (emulated)" : "", here.kernel,
                                 here.place())) +
         '\n';
}

std::string labelled(const std::string& label, const std::string& text) {
  constexpr std::size_t width = 100;
  std::string lines;
  for (const std::string& paragraph : split(without_controls(text), '\n')) {
    for (const std::string& line : wrapped(paragraph, width - label.size()))
      lines += (lines.empty() ? label : std::string(label.size(), ' ')) + line + '\n';
  }
  return lines;
}

std::string to_sentences(const Obstacle& obstacle) {
  std::string text = obstacle.cause + '.';
  if (!obstacle.remedy.empty())
    text += fmt::format(" Remedy: {}.", fmt::join(split(obstacle.remedy, '\n'), "; "));
  return obstacle.ask.empty() ? text : fmt::format("{} Ask {}.", text, obstacle.ask);
}

std::string answer_as_text(const perf::Checkup& seen, const Surroundings& here) {
  std::string text;
  for (const FeatureVerdict& feature : judge(seen, here).all()) {
    text += fmt::format("{:<31}{}\n", feature.title, words_for(feature.support).name);
    text += labelled("  with:   ", feature.detail);
    for (const Obstacle& one : feature.obstacles) {
      text += labelled("  cause:  ", one.cause) + labelled("  remedy: ", one.remedy) +
              labelled("  ask:    ", one.ask);
    }
  }
  return text + costs_as_text(seen);
}

std::string answer_as_json(const perf::Checkup& seen, const Surroundings& here) {
  const Assessment answer = judge(seen, here);
  JsonValue features = JsonValue::array();
  for (const FeatureVerdict& feature : answer.all()) features.push_back(feature_as_json(feature));
  return json_for_output(
      JsonValue::object({{"format", 1},
                         {"good", answer.is_good()},
                         {"emulated", here.cpu.is_emulated()},
                         {"cpu", here.cpu.brand},
                         {"kernel", here.kernel},
                         {"hypervisor", here.hypervisor ? here.hypervisor->name : ""},
                         {"container", here.in_container},
                         {"features", std::move(features)},
                         {"working_events", working_events(seen)},
                         {"dead_events", dead_events(seen)},
                         {"counters_advertised", here.pmu.general_counters()},
                         {"counters_free", seen.counting.counters_granted},
                         {"counters_counting", seen.counting.counters_counting},
                         {"instructions_per_exit", seen.counting.instructions_per_exit},
                         {"branches_per_exit", seen.counting.branches_per_exit},
                         {"rdpmc_ns", cost_of_rdpmc(seen)},
                         {"counter_write_ns", cost_of_write(seen)}}));
}

}  // namespace vpmu::probe
