// SPDX-License-Identifier: GPL-2.0-or-later
// These tests check the attr that perf makes of each event modifier.
//
// In 2012, `:p` cleared exclude_guest, which 1342798cc13e fixed. In 2020 a patch made `:u` set it
// even under `perf kvm`; as merged, 943b69ac1884 exempts that. perf 6.13 sets it only for `:H`
// (35c8d21371e9, 88bc63d00eb6), so the same command counts guests there and not before.
#include "suites/tool/tool.hpp"

namespace vpmu {
namespace {

enum class PerfVerb { stat, kvm_record };

// These are the conditions under which perf sets a bit of the attr.
enum class WhenSet { never, always, before_6_13 };

struct Modifier {
  const char* name;
  const char* event;
  Rings rings;
  unsigned precise_ip;
  WhenSet exclude_guest;
  WhenSet exclude_guest_under_kvm;
};

// When sampling, `:P` starts at the highest level and steps down. When counting, it does nothing.
constexpr std::array modifiers{
    Modifier{"None", "cycles", Rings::both, 0, WhenSet::before_6_13, WhenSet::never},
    Modifier{"User", "cycles:u", Rings::user, 0, WhenSet::before_6_13, WhenSet::never},
    Modifier{"Kernel", "cycles:k", Rings::kernel, 0, WhenSet::never, WhenSet::never},
    Modifier{"Precise", "cycles:p", Rings::both, 1, WhenSet::before_6_13, WhenSet::before_6_13},
    Modifier{"MostPrecise", "cycles:P", Rings::both, 3, WhenSet::never, WhenSet::never},
    Modifier{"Guest", "cycles:G", Rings::both, 0, WhenSet::never, WhenSet::never},
    Modifier{"Host", "cycles:H", Rings::both, 0, WhenSet::always, WhenSet::always},
};

class ModifierRow : public ToolSuite {
 public:
  static constexpr Features features{Feature::host_profiling};

  ModifierRow(PerfVerb verb, const Modifier& modifier) : verb_(verb), modifier_(modifier) {}

 private:
  // perf may rightly fail to open the event, so its command has to be one that always ends.
  perf_event_attr attr() {
    if (verb_ == PerfVerb::kvm_record) {
      return tool().first_attr({"kvm", "--guest", "record", "-vv", "--no-buildid", "--no-bpf-event",
                                "-e", modifier_.event, "cat"});
    }
    return tool().first_attr({"stat", "-vv", "-e", modifier_.event, "cat"});
  }

  // A vendor's perf may have the change of 6.13 under an older version, so an older one is asked.
  // Its other modifiers must then agree with what it does for none.
  bool has_the_old_default() {
    return tool().version() < Version{{6, 13}} && once_for_topic([this] {
             return tool().first_attr({"stat", "-vv", "-e", "cycles", "cat"}).exclude_guest != 0;
           });
  }

  void body() override {
    SCOPED_TRACE(fmt::format("{} in perf {}", modifier_.event, to_text(tool().version())));
    const perf_event_attr seen = attr();
    const WhenSet when =
        verb_ == PerfVerb::stat ? modifier_.exclude_guest : modifier_.exclude_guest_under_kvm;
    const bool old = has_the_old_default();
    EXPECT_THAT(seen.exclude_guest,
                Is(when == WhenSet::always || (when == WhenSet::before_6_13 && old)));
    EXPECT_THAT(seen.exclude_user, Is(!includes(modifier_.rings, Ring::user)));
    EXPECT_THAT(seen.exclude_kernel, Is(!includes(modifier_.rings, Ring::kernel)));
    const bool idle_p = verb_ == PerfVerb::stat && modifier_.precise_ip == perf::max_precise_ip;
    EXPECT_THAT(seen.precise_ip, Is(idle_p ? 0 : modifier_.precise_ip));

    // Under `perf kvm`, whether the other modifiers keep exclude_host has changed back and forth.
    const bool guest_only = std::string_view(modifier_.event).ends_with('G');
    if (verb_ == PerfVerb::stat || guest_only || when == WhenSet::always) {
      EXPECT_THAT(seen.exclude_host, Is(guest_only));
    } else {
      measure("exclude_host", static_cast<double>(seen.exclude_host));
    }
  }

  PerfVerb verb_;
  Modifier modifier_;
};

void add_modifier_row(TestWording wording, PerfVerb verb, const Modifier& modifier) {
  add_to_catalogue(declared_test(declaration_of<ModifierRow>, std::move(wording), [=] {
    return std::unique_ptr<PmuTest>(new ModifierRow(verb, modifier));
  }));
}

void add_modifier_rows() {
  for (const auto& [verb, topic, words] :
       {std::tuple{PerfVerb::stat, "Modifiers", "perf stat"},
        {PerfVerb::kvm_record, "KvmModifiers", "perf kvm --guest record"}}) {
    for (const Modifier& modifier : modifiers) {
      add_modifier_row({topic, modifier.name, authority::perf_tool,
                        fmt::format("`{} -e {}` asks for the right exclude bits and precise_ip",
                                    words, modifier.event)},
                       verb, modifier);
    }
  }
}

const Registration modifier_rows(add_modifier_rows);

struct KvmModifiers : ToolSuite {
  static constexpr Features features{Feature::host_profiling};
};

// The bug of 2020 came back in dcbe6e51a0bb (perf 6.17), but only where both sides are asked for.
PMU_TEST(KvmModifiers, UserWithHostAndGuest, authority::perf_tool,
         "`perf kvm --host --guest record -e cycles:u` excludes neither host nor guest") {
  const perf_event_attr seen =
      tool().first_attr({"kvm", "--host", "--guest", "record", "-vv", "--no-buildid",
                         "--no-bpf-event", "-e", "cycles:u", "cat"});
  EXPECT_THAT(seen.exclude_guest, Is(0)) << "with --host --guest";
  EXPECT_THAT(seen.exclude_host, Is(0));
  EXPECT_THAT(seen.exclude_kernel, Is(1));
}

}  // namespace
}  // namespace vpmu
