// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/image/guest_image.hpp"

#include <fmt/core.h>

#include "guest-payloads/protocol.hpp"
#include "harness/base/supervisor.hpp"
#include "harness/lab/image/image.hpp"

namespace vpmu::lab {

Kernel guest_kernel(const std::string& source) {
  return Kernel::find(source, {}, {"virtio_pci", "virtio_console"});
}

void load_linux(VmSpec& spec, const Kernel& kernel) {
  Image image;
  image.add(libexec("linux-agent"), "/init");
  image.add_folder(protocol::linux_modules);
  for (std::size_t index = 0; index < kernel.modules.size(); ++index) {
    const Module& module = kernel.modules[index];
    image.add_text(fmt::format("{}/{:02}-{}", protocol::linux_modules, index, module.name),
                   module.content);
  }
  spec.initrd = make_scratch_folder("image") / "initramfs";
  image.write(*spec.initrd);
  spec.kernel = kernel.image;
  spec.memory_mib = 256;
  spec.kernel_arguments =
      fmt::format("{} quiet nmi_watchdog=0", common_kernel_arguments(arch::native()));
}

}  // namespace vpmu::lab
