// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/image/components.hpp"

#include <elf.h>
#include <fmt/format.h>

#include "harness/base/bytes.hpp"
#include "harness/base/manifest.hpp"

namespace vpmu::lab {
namespace {

// `notes` is a series of ELF notes: a header, a name and a body, each padded to four bytes.
std::optional<std::string> build_id_in(std::string_view notes) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    const auto header = first_in<Elf64_Nhdr>(notes);
    const std::size_t body = std::min(sizeof(header) + padded(header.n_namesz), notes.size());
    if (header.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof(header)).starts_with("GNU")) {
      const std::string_view id = notes.substr(body, header.n_descsz);
      return fmt::format("build-id:{:02x}",
                         fmt::join(std::vector<unsigned char>(id.begin(), id.end()), ""));
    }
    notes.remove_prefix(std::min(body + padded(header.n_descsz), notes.size()));
  }
  return std::nullopt;
}

}  // namespace

Component component_of(const fs::path& file, Origin origin) {
  return {origin, file.filename(), sha256_of(read_file(file)), origin == Origin::user};
}

Component component_of(const Kernel& kernel, Origin origin) {
  return {origin, kernel.release, sha256_of(read_file(kernel.image))};
}

Components components_of_running_kernel() {
  Components components;
  const auto add = [&](const std::string& name, const fs::path& notes) {
    if (const auto id = build_id_in(try_read_file(notes).value_or(""))) {
      components[name] = {Origin::machine, "", *id};
    }
  };
  add("kernel", "/sys/kernel/notes");
  for (const std::string& module : arch::native().kvm_modules()) {
    add(module + ".ko", "/sys/module/" + module + "/notes/.note.gnu.build-id");
  }
  return components;
}

}  // namespace vpmu::lab
