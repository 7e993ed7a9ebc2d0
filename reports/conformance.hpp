// Whether a feature works in one column of the matrix.
#pragma once

#include "reports/matrix.hpp"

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

// A fault, or a gap in the evidence.
struct Shortfall {
  Status status;  // of its tests: a failure, known or not, an error, or a basic test's skip
  std::string sentence;
  std::string link;
  std::vector<const Row*> tests;
};

struct Conformance {
  const FeatureInfo* feature;
  Support support = Support::not_tested;
  std::string reason{};                 // why it is not offered or not tested
  std::vector<Shortfall> shortfalls{};  // the worst first
  std::span<const Row> tests{};         // with those that only other columns ran
  std::size_t ran = 0;                  // or were skipped
  std::size_t passed = 0;
};

// For each feature in order, and for the other tests if there are any. `rows` are those of
// Matrix::rows(), and must outlive the result.
std::vector<Conformance> conformance_of(const Column& column, std::span<const Row> rows);

}  // namespace vpmu
