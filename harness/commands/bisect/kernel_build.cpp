// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/bisect/kernel_build.hpp"

#include "harness/base/manifest.hpp"
#include "harness/lab/kbuild/patches.hpp"

namespace vpmu::bisect {

// Stored searches hold a hash of these settings, so their order and spelling must not change.
Question question_for(const BisectRequest& bisection, const kbuild::Recipe& recipe,
                      const std::vector<fs::path>& patches) {
  std::string settings = read_file(libexec("minimal.config")) + recipe.users_lines + '\n';
  for (const std::string& variable : recipe.variables) settings += variable + '\n';
  for (const fs::path& patch : patches) settings += kbuild::identity_of_patches(patch);
  return question_about(bisection, settings);
}

Trial build_and_try(const BisectRequest& bisection, const Checkout& checkout,
                    const kbuild::Recipe& recipe, const fs::path& logs, unsigned runs) {
  constexpr std::size_t short_hash = 12;
  const std::string name = checkout.commit.substr(0, short_hash);
  if (const auto failure =
          kbuild::build(recipe, checkout.folders, name, logs / ("build-" + name + ".log")))
    return {.detail = *failure};
  return run_trial(bisection, checkout.folders.objects.string(), runs,
                   logs / ("console-" + name + ".log"));
}

}  // namespace vpmu::bisect
