// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/compare/comparison_folder.hpp"

#include <algorithm>

#include "harness/arch/architecture.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/foreign_files.hpp"
#include "harness/runner/run/output_folder.hpp"

namespace vpmu::compare {
namespace {

// The folder may lie in the tree that is compared, so it tells git to ignore all of it.
constexpr const char* ignore_file_name = ".gitignore";
constexpr const char* ignore_everything = "*\n";

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), fs::directory_iterator()};
}

}  // namespace

void check_comparison_folder(const fs::path& out, const std::vector<fs::path>& inputs) {
  const bool is_ours = fs::exists(out / summary_file_name) &&
                       try_read_file(out / ignore_file_name) == ignore_everything;
  if (!is_ours && !entries_of(out).empty())
    throw SetupError("{} holds other files; choose another --out", out.string());
  for (const char* name : {summary_file_name, kernel_folder, build_log})
    refuse_to_replace(out / name, inputs);
  for (const char* name : run_folders) refuse_to_replace(out / name, inputs);
}

UniqueFd clear_comparison_folder(const fs::path& out) {
  UniqueFd lock = claim_folder(out);
  write_file(out / ignore_file_name, ignore_everything);
  write_file(out / summary_file_name, "The comparison has not ended.\n");
  fs::remove(out / build_log);
  // Any other module there is loaded only if the new KVM depends on it, and is then written anew.
  for (const char* name : {"vmlinuz", "irqbypass.ko"}) fs::remove(out / kernel_folder / name);
  for (std::string module : arch::native().kvm_modules()) {
    std::ranges::replace(module, '_', '-');
    fs::remove(out / kernel_folder / (module + ".ko"));
  }
  for (const char* name : run_folders) {
    for (const fs::path& run : entries_of(out / name)) {
      if (!fs::is_directory(run)) continue;
      fs::remove(run / run_log);
      remove_run(run);
    }
    rmdir((out / name).c_str());
  }
  return lock;
}

}  // namespace vpmu::compare
