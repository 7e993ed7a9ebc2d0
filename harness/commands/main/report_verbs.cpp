// SPDX-License-Identifier: GPL-2.0-or-later
// The verbs that read results.
#include "harness/base/draft.hpp"
#include "harness/base/files.hpp"
#include "harness/base/foreign_files.hpp"
#include "harness/base/tables.hpp"
#include "harness/commands/main/verbs.hpp"
#include "harness/runner/fixture/catalogue.hpp"
#include "harness/runner/run/policy_files.hpp"
#include "reports/analysis/merge.hpp"
#include "reports/analysis/migration.hpp"
#include "reports/formats/feature_table.hpp"

namespace vpmu::cli {
namespace {

constexpr const char* show_hosts_help = "Include the names of hosts and users, and their paths";

std::vector<std::string> ids_of_all_tests() {
  std::vector<std::string> ids;
  for (const TestInfo& test : catalogue()) ids.push_back(test.id());
  return ids;
}

int show_migration(const std::vector<fs::path>& sources, const ReportOptions& options,
                   bool as_json) {
  if (sources.size() != 2) {
    throw SetupError("--migrate takes two results: the first host's, and then the second's");
  }
  std::array<Matrix, 2> sides;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    ResultFiles found = find_result_files({sources[side]});
    // A file stands for one host here, so the other hosts of its run are not missed.
    if (!fs::is_directory(sources[side])) found.left_out.clear();
    read_runs(found, options, [&](const Results& run) { sides.at(side).add(run); });
  }
  const MigrationCheck check = check_migration(sides[0], sides[1], ids_of_all_tests());
  print(as_json ? migration_as_json(check) : to_text(check));
  if (check.answer() == Answer::unknown) return static_cast<int>(ExitStatus::all_skipped);
  return check.answer() == Answer::yes ? EXIT_SUCCESS : EXIT_FAILURE;
}

// Nothing reaches `out`, or standard output, before the last result has been read.
void write_report(const ResultFiles& inputs, const std::string& format,
                  const ReportOptions& options, const std::optional<fs::path>& out) {
  if (out) refuse_to_replace(*out, inputs.files);
  Draft draft(out);
  stream_report(inputs, *open_report_writer(format, options), options,
                [&](std::string_view piece) { draft.append(piece); });
  if (out) spare_unless_a_report(*out, format);
  draft.publish();
}

}  // namespace

Action define_report(CLI::App& verb) {
  struct Choices {
    std::vector<fs::path> sources;
    std::string format = "html";
    std::optional<fs::path> out;
    std::vector<fs::path> known_issues;
    ReportOptions options;
  };
  auto chosen = std::make_shared<Choices>();
  verb.add_option("results", chosen->sources, "Result files, or folders that hold some")
      ->required();
  verb.add_option("--format", chosen->format, "The kind of report (default: html)")
      ->type_name("FORMAT")
      ->transform(one_of(report_formats()));
  verb.add_option("--out", chosen->out, "Where to write it (default: standard output)")
      ->type_name("FILE");
  verb.add_flag("--show-hosts", chosen->options.show_hosts, show_hosts_help);
  verb.add_option("--origin", chosen->options.origin, "For KCIDB: the submitter")
      ->check([](const std::string& name) {
        const bool valid =
            name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
        return valid && !name.empty() ? "" : "use only a to z, digits and _";
      });
  verb.add_option("--build-id", chosen->options.build_id,
                  "For KCIDB: a build that it already knows");
  add_known_issues(verb, chosen->known_issues);
  return [chosen] {
    if (!chosen->known_issues.empty()) chosen->options.triage = triage_with(chosen->known_issues);
    if (chosen->out) refuse_to_replace(*chosen->out, chosen->known_issues);
    write_report(find_result_files(chosen->sources), chosen->format, chosen->options, chosen->out);
    return EXIT_SUCCESS;
  };
}

Action define_features(CLI::App& verb) {
  struct Choices {
    std::vector<fs::path> sources;
    std::optional<std::string> feature;
    bool migrate = false;
    std::vector<fs::path> known_issues;
    ReportOptions options;
  };
  auto chosen = std::make_shared<Choices>();
  verb.add_option("results", chosen->sources, "Result files, or folders that hold some")
      ->required();
  verb.add_option("--feature", chosen->feature, "Only this one, with each of its tests")
      ->type_name("NAME")
      ->transform(one_of(names_in(features())));
  verb.add_flag("--migrate", chosen->migrate,
                "Say whether a guest's PMU can move from the first host to the second")
      ->excludes("--feature");
  verb.add_flag("--show-hosts", chosen->options.show_hosts, show_hosts_help)->excludes("--migrate");
  add_known_issues(verb, chosen->known_issues);
  return [chosen, json = add_json(verb)] {
    if (!chosen->known_issues.empty()) chosen->options.triage = triage_with(chosen->known_issues);
    if (chosen->migrate) return show_migration(chosen->sources, chosen->options, !json->empty());
    const auto writer =
        (json->empty() ? feature_text_writer : feature_json_writer)(chosen->feature);
    print(report_on(chosen->sources, *writer, chosen->options));
    return EXIT_SUCCESS;
  };
}

}  // namespace vpmu::cli
