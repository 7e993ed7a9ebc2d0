// SPDX-License-Identifier: GPL-2.0-or-later
// ci/selftest/mutants/run calls this program to plant the mutants and to try them.
#include <CLI/CLI.hpp>

#include "ci/selftest/mutants/campaign.hpp"
#include "ci/selftest/mutants/orders.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/supervisor.hpp"
#include "harness/guest/vm/libvirt/connection.hpp"
#include "harness/results/result.hpp"

namespace vpmu::mutants {
namespace {

int dispatch(int argc, char** argv) {
  constexpr std::size_t mutants_drawn = 400;
  CLI::App app;
  CampaignOptions options;
  fs::path kvm;
  std::uint64_t seed = 1;
  CLI::App& planting = *app.require_subcommand(1)->add_subcommand("plant");
  planting.add_option("--seed", seed);
  planting.add_option("kvm", kvm)->required();
  planting.add_option("folder", options.folder)->required();
  CLI::App& trying = *app.add_subcommand("try");
  trying.add_flag("--survivors", options.retries_survivors);
  trying.add_option("--unseen", options.unseen)->required();
  trying.add_option("folder", options.folder)->required();
  app.add_subcommand(worker_verb);
  CLI11_PARSE(app, argc, argv);

  libvirt::set_environment();
  if (trying) return run_campaign(options) ? EXIT_SUCCESS : EXIT_FAILURE;
  planting ? plant(kvm, options.folder, mutants_drawn, seed) : carry_out_orders();
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace vpmu::mutants

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace vpmu;
  try {
    return supervise([&] { return mutants::dispatch(argc, argv); });
  } catch (const Interrupted&) {
    say("interrupted");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return static_cast<int>(ExitStatus::cannot_start);
}
