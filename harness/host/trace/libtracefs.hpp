// SPDX-License-Identifier: GPL-2.0-or-later
// libtracefs 1.6 has a header that is not valid C++, because it passes 0 as this function's enum.
#pragma once

#define tracefs_hist_command(instance, histogram, command) unused_hist_command(instance, histogram)
extern "C" {
#include <tracefs.h>
}
#undef tracefs_hist_command
