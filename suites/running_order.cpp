// SPDX-License-Identifier: GPL-2.0-or-later
// CMakeLists.txt defines VPMU_TOPIC_FILES as its list of the files that hold tests.
#include "harness/runner/fixture/declaration.hpp"

namespace vpmu {
namespace {

const Registration running_order([] { set_running_order(VPMU_TOPIC_FILES); });

}  // namespace
}  // namespace vpmu
