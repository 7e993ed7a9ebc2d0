// SPDX-License-Identifier: GPL-2.0-or-later
// The probe's answer, for people and for programs.
#pragma once

#include "harness/host/probe/answer.hpp"

namespace vpmu::probe {

// The CPU, the kernel and the place, on one line.
std::string heading_for(const Surroundings& here);

// A line with its label, and further lines below the first, within a terminal's width.
std::string labelled(const std::string& label, const std::string& text);

// On one line.
std::string to_sentences(const Obstacle& obstacle);

// Without the heading.
std::string answer_as_text(const perf::Checkup& seen, const Surroundings& here);

std::string answer_as_json(const perf::Checkup& seen, const Surroundings& here);

}  // namespace vpmu::probe
