// SPDX-License-Identifier: GPL-2.0-or-later
// This header supplies the tools that make and convert reproducers on the architecture that is
// being built.
//
// Each architecture must define these names:
//   predict(), expect_as_the_model()               the oracle, which says what a script should see
//   explore::random_script(), random_shape()       the explorer's generator
//   explore::shrink(), shrink_shape()              the explorer's shrinkers
//   explore::Trait, traits_of(), signature_of()    the names that the explorer gives a difference
//   exporting::to_c(), Format, format_names        the conversion to another project's test
#pragma once

#include "harness/arch/native/reproducer.hpp"
#include "harness/arch/x86/explore/generator.hpp"
#include "harness/arch/x86/explore/shrinker.hpp"
#include "harness/arch/x86/export/export.hpp"
#include "harness/arch/x86/reproducer/oracle.hpp"
