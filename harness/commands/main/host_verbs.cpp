// SPDX-License-Identifier: GPL-2.0-or-later
// The verbs that look at this host.
#include "harness/commands/doctor/doctor.hpp"
#include "harness/commands/main/verbs.hpp"
#include "harness/host/trace/exit_tracer.hpp"
#include "reports/formats/exits.hpp"

namespace vpmu::cli {

Action define_doctor(CLI::App& verb) {
  auto choices = std::make_shared<doctor::Choices>();
  add_qemu(verb, choices->qemu);
  add_connect(verb, choices->connect);
  return [choices, json = add_json(verb)] {
    const auto symptoms = doctor::Symptoms::gather(*choices);
    const auto diagnoses = doctor::diagnose(symptoms);
    print(json->empty() ? to_text(symptoms, diagnoses) : diagnoses_as_json(symptoms, diagnoses));
    return doctor::is_fit(diagnoses) ? EXIT_SUCCESS : EXIT_FAILURE;
  };
}

Action define_exits(CLI::App& verb) {
  auto selection = std::make_shared<trace::ExitSelection>();
  auto duration = std::make_shared<Seconds>(10s);
  add_repeatable(verb, "--pid", selection->pids, "PID", "Only this VM");
  add_repeatable(verb, "--domain", selection->domains, "NAME", "Only the VM of this name");
  add_duration(verb, "--duration", *duration,
               "How long to watch unless Ctrl-C comes (default: 10s)");
  verb.add_option("--buffer-kib", selection->buffer_kib,
                  "Each CPU's trace buffer (default: up to 4096)")
      ->check(CLI::Range(8, 1 << 20));
  const CLI::Option* per_vcpu =
      verb.add_flag("--per-vcpu")->description("Add a table for each vCPU");
  const CLI::Option* json = add_json(verb);
  return [=] {
    trace::ExitTracer tracer(*selection);
    const trace::ExitReport report = tracer.finish_at(after(*duration));
    print(json->empty() ? exits_as_table(report, !per_vcpu->empty()) : exits_as_json(report));
    return EXIT_SUCCESS;
  };
}

}  // namespace vpmu::cli
