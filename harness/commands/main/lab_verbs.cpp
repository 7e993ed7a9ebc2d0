// SPDX-License-Identifier: GPL-2.0-or-later
// The verbs under `lab`.
#include "harness/base/tables.hpp"
#include "harness/base/text.hpp"
#include "harness/commands/main/verbs.hpp"
#include "harness/lab/boot/commands.hpp"
#include "harness/lab/debian/debian.hpp"
#include "harness/lab/debian/stacks.hpp"
#include "harness/results/json.hpp"
#include "harness/runner/run/jobs.hpp"

namespace vpmu::cli {
namespace {

void add_emulator_options(CLI::App& verb, lab::Options& lab) {
  verb.add_option("--lab-cpu", lab.cpu, lab_cpu_help())
      ->type_name("NAME")
      ->transform(one_of(names_in(model::cpu_profiles())));
  verb.add_option("--noise", lab.noise_seed, "Let counts and PMIs vary as they do on real CPUs")
      ->type_name("SEED");
  verb.add_option("--emulator-source", lab.emulator_source,
                  "QEMU 7.2's source, to build the emulator from")
      ->type_name("DIR")
      ->envname("VPMUCHECK_EMULATOR_SOURCE");
}

void add_vendor(CLI::App& verb, lab::ExecRequest& request) {
  verb.add_option("--vendor", request.vendor, "Whose PMU to emulate (default: amd)")
      ->type_name("VENDOR")
      ->transform(one_of(std::array{"amd", "intel"}));
}

void add_host_options(CLI::App& verb, lab::ExecRequest& request) {
  add_repeatable(verb, "--file", request.files, "PATH",
                 "A file or folder to take along, at the same path");
  verb.add_option("--disk", request.disk, "A raw image, to be /dev/sda there")->type_name("FILE");
  verb.add_option("--cpus", request.cpus, "The lab host's CPUs")->check(CLI::Range(1, 8));
  verb.add_flag("--pebs-overshoots", request.pebs_overshoots,
                "An Intel CPU whose PEBS records can land after a VM entry");
  verb.add_option("--console", request.console, "Keep the lab host's console here")
      ->type_name("FILE");
  add_lab_options(verb, request.options);
  add_gdb(verb, request.options);
}

std::shared_ptr<lab::ExecRequest> add_exec_options(CLI::App& verb,
                                                   const std::string& command_help) {
  auto request = std::make_shared<lab::ExecRequest>();
  add_vendor(verb, *request);
  verb.add_option_function<unsigned>(
          "--timeout", [request](unsigned seconds) { request->timeout = Seconds(seconds); },
          "Give up after this long; for exec, this long without output (default: 600)")
      ->type_name("SECONDS");
  verb.add_option("command", request->command, command_help)->required();
  verb.positionals_at_end();
  return request;
}

}  // namespace

std::string lab_cpu_help() {
  return fmt::format("The CPU to emulate (default: {} and {}, with {} for Intel's survival tests)",
                     model::default_cpu_profile(Vendor::amd).name,
                     model::default_cpu_profile(Vendor::intel).name,
                     model::cpu_profile_without_pebs_isolation().name);
}

void add_lab_options(CLI::App& verb, lab::Options& lab) {
  verb.add_option("--stack", lab.stack,
                  fmt::format("The lab host's software, and the Linux guest's kernel (default: {})",
                              lab::stack_of({})))
      ->type_name("NAME")
      ->transform(one_of(names_in(lab::stacks())));
  add_qemu(verb, lab.qemu);
  verb.add_option("--kernel", lab.kernel, "The lab host's kernel")->type_name(kernel_type);
  add_repeatable(verb, "--module", lab.modules, "FILE.ko",
                 "Replace the lab host's module of this name");
  add_repeatable(verb, "--append", lab.append, "WORD", "Add to the lab host's command line");
  verb.add_flag("--mediated", lab.mediated,
                "Use the mediated PMU, and fail if KVM does not have it on");
  verb.add_flag("--cold-boot", lab.cold_boot,
                "Boot each lab host anew, and take nothing over from an earlier one");
  add_emulator_options(verb, lab);
}

void add_gdb(CLI::App& verb, lab::Options& lab) {
  verb.add_flag("--gdb", lab.gdb, "Stop the lab host once KVM is loaded, and wait for gdb");
}

Action define_lab_exec(CLI::App& verb) {
  const auto request = add_exec_options(verb, "The command and its arguments");
  add_host_options(verb, *request);
  return [request] { return lab::exec_in_host(*request); };
}

Action define_lab_shell(CLI::App& verb) {
  auto request = std::make_shared<lab::ExecRequest>();
  add_vendor(verb, *request);
  add_host_options(verb, *request);
  return [request] { return lab::shell_in_host(*request); };
}

Action define_lab_qemu(CLI::App& verb) {
  const auto request = add_exec_options(verb, "QEMU's arguments, after --");
  add_emulator_options(verb, request->options);
  return [request] { return lab::exec_emulator(*request); };
}

Action define_lab_fetch(CLI::App& verb) {
  auto packages = std::make_shared<std::vector<std::string>>();
  verb.add_option("packages", *packages, "NAME or NAME=VERSION")->required();
  const CLI::Option* unpack =
      verb.add_flag("--unpack")->description("Print one folder that holds the files of all");
  return [packages, unpack] {
    if (!unpack->empty()) {
      print(lab::unpacked_packages(*packages).string() + '\n');
    } else {
      for (const std::string& package : *packages)
        print(lab::fetch_package(package).string() + '\n');
    }
    return EXIT_SUCCESS;
  };
}

Action define_lab_kernels(CLI::App& /*verb*/) {
  return [] {
    for (const lab::DebianKernel& kernel : lab::debian_kernels()) {
      print(fmt::format("{:<10}{}\n", to_text(kernel.version), kernel.package));
    }
    return EXIT_SUCCESS;
  };
}

Action define_lab_cpus(CLI::App& /*verb*/) {
  return [] {
    TextColumn names{"--lab-cpu"};
    TextColumn numbers{"Family/model/stepping"};
    TextColumn pmus{"Emulated PMU"};
    for (const model::CpuProfile& cpu : model::cpu_profiles()) {
      names.emplace_back(cpu.name);
      numbers.push_back(fmt::format("{:#x}/{:#x}/{}", cpu.family, cpu.model, cpu.stepping));
      pmus.push_back(describe(cpu.pmu) + (cpu.has_ibs ? ", IBS" : ""));
      if (cpu.pmu.debug_store)
        pmus.back() += fmt::format(", PEBS format {}", cpu.pmu.pebs_format());
    }
    print(side_by_side({names, numbers, pmus}));
    return EXIT_SUCCESS;
  };
}

Action define_lab_job(CLI::App& verb) {
  verb.group("");
  return [] {
    run_job_in_lab_host();
    return EXIT_SUCCESS;
  };
}

}  // namespace vpmu::cli
