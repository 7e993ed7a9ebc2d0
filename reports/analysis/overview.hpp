// SPDX-License-Identifier: GPL-2.0-or-later
// A matrix's columns as a reader meets them: in order, told apart, and judged by feature.
#pragma once

#include "reports/analysis/conformance.hpp"

namespace vpmu {

struct Summary {
  const Column* column;
  std::vector<Conformance> features;
  std::vector<std::string> remarks;  // with the facts that tell it from columns that look alike
  bool leads = false;                // it is among those to show first

  [[nodiscard]] const Configuration& configuration() const { return column->configuration; }

  // All but the CPU, on one line.
  [[nodiscard]] std::string setting() const;
};

class Overview {
 public:
  // A report with no more columns shows them all at once.
  static constexpr std::size_t few_columns = 12;

  explicit Overview(const Matrix& matrix);
  Overview(const Overview&) = delete;
  Overview& operator=(const Overview&) = delete;
  ~Overview() = default;

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  // Hardware first, then by CPU, mode and guest CPU, and the newest kernel first.
  [[nodiscard]] const std::vector<Summary>& summaries() const { return summaries_; }

 private:
  std::vector<Row> rows_;
  std::vector<Summary> summaries_;
};

}  // namespace vpmu
