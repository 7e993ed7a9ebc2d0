// SPDX-License-Identifier: GPL-2.0-or-later
// The attr that perf makes of each event modifier.
//
// In 2012, `:p` cleared exclude_guest (fixed by 1342798cc13e). In 2020 a patch made `:u` set it
// even under `perf kvm`; as merged, 943b69ac1884 exempts that. perf 6.13 sets it only for `:H`
// (35c8d21371e9, 88bc63d00eb6), so the same command counts guests there and not before.
#include "suites/tool/tool.hpp"

namespace vpmu {
namespace {

enum class Verb { stat, kvm_record };

// The conditions under which perf sets a bit of the attr.
enum class Set { never, always, before_6_13 };

struct Modifier {
  const char* name;
  const char* event;
  Rings rings;
  unsigned precise_ip;
  Set exclude_guest;
  Set exclude_guest_under_kvm;
};

// When sampling, `:P` starts at the highest level and steps down. When counting, it does nothing.
constexpr std::array modifiers{
    Modifier{"None", "cycles", Rings::both, 0, Set::before_6_13, Set::never},
    Modifier{"User", "cycles:u", Rings::user, 0, Set::before_6_13, Set::never},
    Modifier{"Kernel", "cycles:k", Rings::kernel, 0, Set::never, Set::never},
    Modifier{"Precise", "cycles:p", Rings::both, 1, Set::before_6_13, Set::before_6_13},
    Modifier{"MostPrecise", "cycles:P", Rings::both, 3, Set::never, Set::never},
    Modifier{"Guest", "cycles:G", Rings::both, 0, Set::never, Set::never},
    Modifier{"Host", "cycles:H", Rings::both, 0, Set::always, Set::always},
};

class ModifierRow : public ToolSuite {
 public:
  ModifierRow(Verb verb, const Modifier& modifier) : verb_(verb), modifier_(modifier) {}

 private:
  // perf may rightly fail to open the event, so its command has to be one that always ends.
  perf_event_attr attr() {
    if (verb_ == Verb::kvm_record) {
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
    const Set when =
        verb_ == Verb::stat ? modifier_.exclude_guest : modifier_.exclude_guest_under_kvm;
    const bool old = has_the_old_default();
    EXPECT_THAT(seen.exclude_guest, Is(when == Set::always || (when == Set::before_6_13 && old)));
    EXPECT_THAT(seen.exclude_user, Is(!includes(modifier_.rings, Ring::user)));
    EXPECT_THAT(seen.exclude_kernel, Is(!includes(modifier_.rings, Ring::kernel)));
    const bool idle_p = verb_ == Verb::stat && modifier_.precise_ip == perf::max_precise_ip;
    EXPECT_THAT(seen.precise_ip, Is(idle_p ? 0 : modifier_.precise_ip));

    // Under `perf kvm`, whether the other modifiers keep exclude_host has changed back and forth.
    const bool guest_only = std::string_view(modifier_.event).ends_with('G');
    if (verb_ == Verb::stat || guest_only || when == Set::always) {
      EXPECT_THAT(seen.exclude_host, Is(guest_only));
    } else {
      measure("exclude_host", static_cast<double>(seen.exclude_host));
    }
  }

  Verb verb_;
  Modifier modifier_;
};

[[maybe_unused]] const bool modifier_rows_listed = [] {
  for (const auto& [verb, topic, words] :
       {std::tuple{Verb::stat, "Modifiers", "perf stat"},
        {Verb::kvm_record, "KvmModifiers", "perf kvm --guest record"}}) {
    for (const Modifier& modifier : modifiers) {
      add_test<ModifierRow>(topic, modifier.name, authority::perf_tool,
                            fmt::format("`{} -e {}` asks for the right exclude bits and precise_ip",
                                        words, modifier.event),
                            verb, modifier);
    }
  }
  return true;
}();

struct KvmModifiers : ToolSuite {};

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
