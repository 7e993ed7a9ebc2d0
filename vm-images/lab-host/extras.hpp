// SPDX-License-Identifier: GPL-2.0-or-later
// The files that are not in the initramfs. The emulator hands them over, as a cpio archive.
#pragma once

namespace vpmu::lab {

void unpack_extras();

}  // namespace vpmu::lab
