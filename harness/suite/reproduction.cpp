// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/suite/reproduction.hpp"

#include <algorithm>

#include "harness/reproducer/oracle.hpp"

namespace vpmu {
namespace {

// A check of a plain number is taken to be about the latest reading with that value.
Claims::OfReadings claims_by_reading(const Guest::History& history, const Claims& claims) {
  Claims::OfReadings all = claims.of_readings;
  for (const auto& [number, expected, made_at] : claims.unmet_of_numbers) {
    std::optional<Reading::Serial> source;
    for (const Observations& seen : history.finished) {
      for (const Reading& reading : seen.judgeable()) {
        if (reading.step.yields_a_value() && reading.value() == number &&
            reading.serial < made_at && !all.contains(reading.serial)) {
          source = reading.serial;
        }
      }
    }
    if (source) all[*source] = expected;
  }
  return all;
}

Script script_for(const Observations& seen, const Claims::OfReadings& claims) {
  Script script = Script::of(seen.program());
  const auto add_claims = [&](std::vector<Line>& lines, const std::vector<Reading>& readings) {
    for (const Reading& reading : readings) {
      if (claims.contains(reading.serial))
        lines.at(reading.position).expected = claims.at(reading.serial);
    }
  };
  add_claims(script.lines, seen.steps());
  if (!seen.pmis().empty()) add_claims(script.handler, seen.pmis().front().readings);
  return script;
}

// A test that compares two counts claims that the second is the number which the first happened to
// be on this host. Elsewhere both may be another number.
bool repeats_an_earlier_count(const Reading& reading, const Expectation& claimed,
                              const std::set<std::uint64_t>& earlier_values) {
  const auto reg = reading.step.op == Op::read_msr ? identify(reading.step.msr()) : std::nullopt;
  const bool reads_a_counter = reading.step.op == Op::rdpmc || (reg && reg->counter());
  const bool has_counted = !reading.expected || reading.expected->events.nominal > 0;
  return reads_a_counter && has_counted &&
         claimed == Expectation::between(claimed.low, claimed.low) &&
         earlier_values.contains(claimed.low);
}

// The model knows nothing of memory, other registers or the CPU's flags.
bool leaves_state_outside_the_pmu(const Script& script) {
  return std::ranges::any_of(script.lines, [](const Line& line) {
    return line.step.op == Op::store || line.step.op == Op::allow_user_rdpmc ||
           line.step.op == Op::allow_interrupts || line.step.calls_the_vmm() ||
           (line.step.op == Op::write_msr && !identify(line.step.msr()));
  });
}

}  // namespace

Reproduction reproduction_of(const Guest::History& history, const Claims& claims) {
  const Claims::OfReadings by_reading = claims_by_reading(history, claims);
  Reproduction result;
  auto& scripts = result.reproducer.scripts;
  for (const Observations& seen : history.finished) {
    result.shows_the_failure =
        !scripts.emplace_back(script_for(seen, by_reading)).judge(seen).empty();
    if (result.shows_the_failure) return result;
  }
  if (history.unfinished) scripts.push_back(Script::of(*history.unfinished));
  result.shows_the_failure = history.unfinished.has_value();
  return result;
}

Transcript transcript_of(const Guest::History& history, const Claims& claims) {
  Transcript transcript{.checks_left_out = claims.checks};
  Claims::OfReadings portable;
  std::set<std::uint64_t> values;
  for (const Observations& seen : history.finished) {
    for (const Reading& reading : seen.judgeable()) {
      const auto claim = claims.of_readings.find(reading.serial);
      if (claim != claims.of_readings.end() &&
          !repeats_an_earlier_count(reading, claim->second, values))
        portable.insert(*claim);
      if (reading.step.yields_a_value() && reading.value() != 0) values.insert(reading.value());
    }
    transcript.reproducer.scripts.push_back(script_for(seen, portable));
  }
  transcript.checks_left_out -= portable.size();
  // A fault or a death ends a test, so that the steps and checks after it are unknown.
  if (history.unfinished ||
      (!history.finished.empty() && history.finished.back().unexpected_fault()))
    ++transcript.checks_left_out;
  return transcript;
}

void drop_needless_programs(Reproducer& reproducer, Guest& guest) {
  std::vector<Script>& scripts = reproducer.scripts;
  if (scripts.size() < 2 ||
      std::any_of(scripts.begin(), scripts.end() - 1, leaves_state_outside_the_pmu)) {
    return;
  }
  Script last = scripts.back();
  if (predict(guest.pmu(), {&last, 1}) != predict(guest.pmu(), scripts)) return;
  guest.run(guest.program().clear_pmu_and_events());
  if (!last.judge(guest.run(last.program())).empty()) scripts = {last};
}

}  // namespace vpmu
