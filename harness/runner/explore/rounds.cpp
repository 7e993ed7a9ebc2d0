// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/explore/rounds.hpp"

#include <algorithm>
#include <cmath>

#include "harness/arch/x86/explore/generator.hpp"
#include "harness/arch/x86/explore/shrinker.hpp"
#include "harness/arch/x86/reproducer/oracle.hpp"
#include "harness/arch/x86/reproducer/text.hpp"
#include "harness/guest/agent/calibration.hpp"
#include "harness/runner/fixture/fixture.hpp"

namespace vpmu::explore {
namespace {

constexpr Seconds usual_round = 15s;
constexpr double most_rounds = 200;
constexpr unsigned confirmations = 5;
constexpr std::string_view death_symptom = "dead guest";

// The state that is kept from one round to the next.
struct Memory {
  std::map<Trait, unsigned> blamed;  // how many differences needed each
  std::set<std::string> shapes;
};

class Round final : public PmuTest {
 public:
  Round(std::uint64_t seed, unsigned number, Seconds length) : seed_(seed), length_(length) {
    std::seed_seq seeds{seed & low_bits(32), seed >> 32, std::uint64_t{number}};
    random_.seed(seeds);
  }

 private:
  void body() override {
    const Capabilities whole = pmu();
    require(!whole.general_list().empty(), "needs a guest with a PMU");
    const unsigned counters = free_counters();
    require_setup(counters > 0, "the host's own perf events hold every counter");
    can_emulate_ = pool().platform().kvm_host && can_force_emulation(live_guest());
    deadline_ = after(length_);
    do {
      const Traits traits = traits_to_try();
      use_shape(random_shape(random_, whole, traits));
      Script script = random_script(random_, pmu(), counters, traits);
      if (const auto symptoms = try_out(script); !symptoms.empty())
        pursue(script, symptoms.front());
      measure(programs_measured, ++programs_);
    } while (Clock::now() < deadline_);

    std::string complaints;
    for (const auto& [shape, count] : met_) complaints += shape + '\n';
    conclude(complaints);
  }

  Memory& memory() {
    std::any& kept = pool().experiments[info().topic];
    return kept.has_value() ? std::any_cast<Memory&>(kept) : kept.emplace<Memory>();
  }

  Guest& live_guest() {
    if (live_ == nullptr) live_ = &pool().cleared_guest({.shape = drawn_shape_});
    return *live_;
  }

  void use_shape(const PmuShape& shape) {
    if (shape == drawn_shape_) return;
    drawn_shape_ = shape;
    live_ = nullptr;
    switch_to({.shape = shape});
  }

  void discard_guest() {
    live_ = nullptr;
    pool().stop_guests();
  }

  // Programs of few traits reach deeper into each. A trait that has been to blame is tried less,
  // so that one common fault neither hides the others nor takes all the time.
  Traits traits_to_try() {
    constexpr unsigned longest_odds = 16;
    Traits traits;
    for (std::size_t index = 0; index < trait_names.size(); ++index) {
      const auto trait = static_cast<Trait>(index);
      if (random_() % std::min(2 + memory().blamed[trait], longest_odds) == 0) traits.insert(trait);
    }
    if (!can_emulate_) traits.erase(Trait::emulation);
    if (!is_on_direct_vmm()) traits.erase(traits.lower_bound(Trait::event_filter), traits.end());
    // The user's own shape stays.
    if (pool().platform().domain.shape != PmuShape{})
      traits.erase(traits.lower_bound(Trait::smaller_pmu), traits.end());
    return traits;
  }

  // Returns the symptoms, and leaves in `script` what was expected and seen.
  std::vector<std::string> try_out(Script& script) {
    expect_as_the_model(script, pmu(), skid());
    std::vector<std::string> symptoms;
    try {
      Program clearing = live_guest().vm().is_reusable() ? program() : program().deny({});
      live_guest().run(clearing.clear_pmu_and_events());
      std::ranges::transform(script.judge(live_guest().run(script.program())),
                             std::back_inserter(symptoms), symptom_of);
      live_guest().take_history();
    } catch (const VmDied& death) {
      throw_if_interrupted();
      last_death_ = death.what();
      symptoms = {std::string(death_symptom)};
      discard_guest();
    }
    return symptoms;
  }

  bool shows(Script& script, const std::string& symptom) {
    return std::ranges::count(try_out(script), symptom) > 0;
  }

  // Leaves the shape with only the parts that the symptom needs, and returns their traits.
  Traits shrink_shape(Script script, const std::string& symptom) {
    const auto still_shows_with = [&](PmuShape plainer) {
      const PmuShape before = drawn_shape_;
      use_shape(plainer);
      if (plainer == before || shows(script, symptom)) return true;
      use_shape(before);
      return false;
    };
    Traits needed;
    PmuShape wide = drawn_shape_;
    wide.width = wide.fixed_width = std::nullopt;
    if (!still_shows_with(wide)) needed.insert(Trait::narrow_counters);
    if (!still_shows_with({.width = drawn_shape_.width, .fixed_width = drawn_shape_.fixed_width}))
      needed.insert(Trait::smaller_pmu);
    return needed;
  }

  void pursue(Script script, const std::string& symptom) {
    // A dead guest costs a boot, and a hang half a minute, so shrinking one stops when the round
    // ends.
    Script latest = script;
    script = shrink(script, pmu(), [&](Script candidate) {
      if ((symptom == death_symptom && Clock::now() > deadline_) || !shows(candidate, symptom))
        return false;
      latest = candidate;
      return true;
    });
    Traits traits = traits_of(script, pmu());
    traits.merge(shrink_shape(script, symptom));
    for (const Trait trait : traits) ++memory().blamed[trait];
    const std::string shape = shape_of(symptom, traits);
    measure(shape, ++met_[shape]);
    if (!memory().shapes.insert(shape).second) return;

    discard_guest();
    unsigned recurred = 0;
    for (unsigned run = 0; run < confirmations; ++run) recurred += shows(script, symptom) ? 1U : 0U;
    const std::string heading = fmt::format(
        "{}\n{}\nFound by the explorer with seed {}. On a new guest it recurred in {} of {} "
        "runs.\n{}",
        shape, describe(pool().platform(), is_on_direct_vmm()), seed_, recurred, confirmations,
        symptom == death_symptom ? last_death_ : "");
    keep_evidence(shape,
                  to_text(Reproducer{pmu().vendor, false, {latest}, PmuTest::shape()}, heading));
  }

  std::uint64_t seed_;
  Seconds length_;
  Random random_;
  Deadline deadline_;
  PmuShape drawn_shape_;
  Guest* live_ = nullptr;
  bool can_emulate_ = false;
  unsigned programs_ = 0;
  std::map<std::string, unsigned> met_;
  std::string last_death_;
};

}  // namespace

std::vector<TestInfo> rounds_of(const Options& options) {
  const double count = std::clamp(std::ceil(options.duration / usual_round), 1.0, most_rounds);
  std::vector<TestInfo> rounds;
  for (unsigned number = 1; number <= count; ++number) {
    rounds.push_back(
        {"Explore",
         fmt::format("Round{}", number),
         "the PMU model",
         "random programs see what the model does",
         Area::msr,
         HostSetup::standard,
         {},
         [=] { return std::make_unique<Round>(options.seed, number, options.duration / count); }});
  }
  return rounds;
}

}  // namespace vpmu::explore
