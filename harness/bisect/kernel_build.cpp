#include "harness/bisect/kernel_build.hpp"

#include <fmt/core.h>

#include "harness/base/process.hpp"
#include "harness/base/progress.hpp"
#include "harness/host/facts.hpp"

namespace vpmu::bisect {
namespace {

constexpr std::size_t short_hash = 12;

Outcome make(const Checkout& checkout, const std::string& goal, Progress& progress) {
  Command command{
      {"make", fmt::format("-j{}", host::usable_cpus().size()), "O=" + checkout.build.string(),
       "KCONFIG_ALLCONFIG=" + (checkout.build / "wanted.config").string(), "ARCH=x86_64",
       // By default these two change with each commit, which forces files to be compiled again.
       "LOCALVERSION=", "KBUILD_BUILD_TIMESTAMP=1970-01-01", goal},
      checkout.source,
      6h};
  if (find_program("ccache")) {
    // The base folder lets searches in other places share their objects.
    command.arguments.insert(
        command.arguments.end(),
        {"CC=ccache gcc", "CCACHE_BASEDIR=" + checkout.source.parent_path().string()});
  }
  command.on_output = [&](std::string_view text) { progress.update(last_lines(text, 1)); };
  return run_command(command);
}

}  // namespace

std::string minimal_configuration(const std::vector<fs::path>& fragments) {
  constexpr std::uintmax_t max_fragment_bytes = 1 << 20;
  std::string text = read_file(libexec("minimal.config"));
  for (const fs::path& file : fragments)
    text += '\n' + read_typed_file(file, "kernel configuration", max_fragment_bytes);
  std::erase(text, '\r');
  return text + '\n';
}

Trial build_and_try(const BisectRequest& bisection, const Checkout& checkout,
                    const std::string& configuration, const fs::path& logs, unsigned runs) {
  const std::string name = checkout.commit.substr(0, short_hash);
  Progress progress("building " + name);
  write_file(checkout.build / "wanted.config", read_file(libexec("added.config")) + configuration);
  for (const char* goal : {"allnoconfig", "bzImage"}) {
    const Outcome outcome = make(checkout, goal, progress);
    if (outcome.status == 0) continue;
    const fs::path log = logs / ("build-" + name + ".log");
    write_file(log, outcome.output);
    return {.detail = fmt::format("it does not build; see {}\n{}", log.string(),
                                  last_lines(outcome.output, 8))};
  }
  return run_trial(bisection, checkout.build.string(), runs);
}

}  // namespace vpmu::bisect
