// SPDX-License-Identifier: GPL-2.0-or-later
// The verdicts on a feature, which the reports and vpmucheck-probe share.
#pragma once

#include <array>

namespace vpmu {

enum class Support { works, works_except, broken, not_offered, not_tested };

struct SupportWords {
  const char* name;
  const char* meaning;
};
inline constexpr std::array support_words{
    SupportWords{"works", "Its basic tests pass, and none fails. A skip is never a pass."},
    SupportWords{"works except", "Its basic tests pass, with the exceptions that are listed."},
    SupportWords{"broken", "A basic test fails, whether or not the fault is known."},
    SupportWords{"not offered", "The guest is not given it."},
    SupportWords{"not tested", "No basic test was judged, or the run stopped early."}};

inline const SupportWords& words_for(Support support) {
  return support_words.at(static_cast<std::size_t>(support));
}

}  // namespace vpmu
