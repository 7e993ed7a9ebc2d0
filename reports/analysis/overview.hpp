// SPDX-License-Identifier: GPL-2.0-or-later
// An overview prepares a matrix for a reader. It sorts the columns, labels them so that they can be
// told apart, and judges each feature.
#pragma once

#include "reports/analysis/conformance.hpp"

namespace vpmu {

struct Summary {
  const Column* column;
  std::vector<Conformance> features;
  std::vector<std::string> remarks;  // These include the facts that tell similar columns apart.
  bool leads = false;                // The column is among those that are shown first.

  [[nodiscard]] const Configuration& configuration() const { return column->configuration; }

  // Describes everything but the CPU, on one line.
  [[nodiscard]] std::string setting() const;
};

class Overview {
 public:
  // A report with at most this many columns shows them all at once.
  static constexpr std::size_t few_columns = 12;

  explicit Overview(const Matrix& matrix);
  Overview(const Overview&) = delete;
  Overview& operator=(const Overview&) = delete;
  ~Overview();

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  // Hardware comes before emulation. The further order is by CPU, mode and guest CPU, and then from
  // the newest kernel to the oldest.
  [[nodiscard]] const std::vector<Summary>& summaries() const { return summaries_; }

 private:
  std::vector<Row> rows_;
  std::vector<Summary> summaries_;
};

}  // namespace vpmu
