// SPDX-License-Identifier: GPL-2.0-or-later
// The extras are the lab host's files that are not in its initramfs. The emulator hands them over
// as a cpio archive.
#pragma once

namespace vpmu::lab {

void unpack_extras();

}  // namespace vpmu::lab
