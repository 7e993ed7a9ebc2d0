// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/export/export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/export/counts.hpp"
#include "harness/export/statements.hpp"

namespace vpmu::exporting {
namespace {

using Counts = std::vector<std::optional<ExpectedCount>>;

// A function's statements, and the checks of what they saw. Those wait until the end, since a
// running counter would count their branches.
class FunctionBody {
 public:
  // The readings go into the arrays `prefix`val and `prefix`vector.
  FunctionBody(const std::vector<Line>& lines, const Counts& counts, Vendor vendor,
               const Dialect& dialect, std::string prefix)
      : prefix_(std::move(prefix)) {
    for (std::size_t index = 0; index < lines.size(); ++index) {
      const std::string value = fmt::format("{}val[{}]", prefix_, values_);
      const std::string vector = fmt::format("{}vector[{}]", prefix_, vectors_);
      const Statement statement = statement_for(lines[index], vendor, dialect, value, vector);
      if (!statement.code.empty()) steps += '\t' + statement.code + '\n';
      values_ += statement.gives_a_value ? 1 : 0;
      vectors_ += statement.gives_a_vector ? 1 : 0;
      add_check(lines[index], index < counts.size() ? counts[index] : std::nullopt, value, vector);
    }
  }

  // A reading that is only made, and not judged, must not draw a warning.
  [[nodiscard]] std::string declarations(std::string_view opening) const {
    std::string code;
    for (const auto& [name, count] : {std::pair{"val", values_}, {"vector", vectors_}}) {
      const bool is_read = checks.find(prefix_ + name) != std::string::npos;
      if (count > 0)
        code += fmt::format("{}u64 {}{}[{}]{};\n", opening, prefix_, name, count,
                            is_read ? "" : " __maybe_unused");
    }
    return code;
  }

  std::string steps;
  std::string checks;

 private:
  void add_check(const Line& line, const std::optional<ExpectedCount>& count,
                 const std::string& value, const std::string& vector) {
    const Expectation& expected = line.expected;
    const auto check = [&](const std::string& seen, const std::string& low,
                           const std::string& high) {
      const std::string opening = fmt::format("\tcheck(\"{}\",", to_text(line.step));
      const std::string rest = fmt::format("{}, {}, {});\n", seen, low, high);
      checks += opening + (opening.size() + rest.size() < 90 ? " " : "\n\t      ") + rest;
    };
    if (expected.kind == Expectation::Kind::fault) check(vector, "GP_VECTOR", "GP_VECTOR");
    if (expected.kind == Expectation::Kind::value) {
      const std::uint64_t code = protocol::address_of(protocol::Area::code, 0);
      if (expected.low - code < protocol::area_size && expected.high - code < protocol::area_size &&
          line.step.op != Op::count_pmis &&
          (line.step.op == Op::load || name_of(line.step.msr()).starts_with("MSR_LBR_")))
        throw SetupError("'{}' expects an address in the program's code, which C would move",
                         to_text(line.step));
      check(expected.mask == low_bits(64) ? value : fmt::format("{} & {:#x}", value, expected.mask),
            value_in_c(expected.low), value_in_c(expected.high));
    }
    if (expected.kind != Expectation::Kind::count) return;
    if (!count)
      throw SetupError("the count of '{}' does not follow from the program", to_text(line.step));
    check(count->base == 0
              ? value
              : fmt::format("({} - {:#x}) & {:#x}", value, count->base, count->max_value),
          std::to_string(count->events.low()),
          std::to_string(count->open_ended ? count->max_value / 2 : count->events.high()));
  }

  std::string prefix_;
  unsigned values_ = 0;
  unsigned vectors_ = 0;
};

std::string paragraphs(const std::vector<std::string>& pieces) {
  std::string code;
  for (const std::string& piece : pieces) {
    if (!piece.empty()) code += (code.empty() ? "" : "\n") + piece;
  }
  return code;
}

std::string function_of(const std::string& name, const std::vector<std::string>& pieces) {
  return fmt::format("static void {}(void)\n{{\n{}}}\n", name, paragraphs(pieces));
}

bool has_to_do_with_pmis(const Line& line) {
  return line.step.op == Op::count_pmis || line.step.op == Op::write_lvt;
}

std::string functions_for(const Script& script, const Counts& counts, const Reproducer& form,
                          const Dialect& dialect, const std::string& name) {
  const FunctionBody program(script.lines, counts, *form.vendor, dialect, "");
  const FunctionBody handler(script.handler, {}, *form.vendor, dialect, name + "_pmi_");
  std::vector<std::string> functions;
  std::string checks = program.checks;
  std::string handler_steps = handler.steps;
  if (!handler.checks.empty()) {
    // Only what the first PMI sees is judged, so later ones read into other variables.
    FunctionBody later(script.handler, {}, *form.vendor, dialect, "");
    later.checks.clear();
    functions.push_back(
        function_of(name + "_on_later_pmi", {later.declarations("\t"), later.steps}));
    handler_steps += fmt::format("\tWRITE_ONCE(on_pmi, {}_on_later_pmi);\n", name);
    checks += "\tcheck(\"PMIs\", READ_ONCE(nr_pmis), 1, PMI_STORM);\n" + handler.checks;
  }
  if (!script.handler.empty()) {
    functions.push_back(handler.declarations("static "));
    functions.push_back(function_of(name + "_on_pmi", {handler_steps}));
  }
  std::string start;
  if (std::ranges::any_of(form.lines(), has_to_do_with_pmis) || !script.handler.empty())
    start =
        fmt::format("\tcount_pmis_anew({});\n", script.handler.empty() ? "NULL" : name + "_on_pmi");
  if (&script == &form.scripts.front() && !form.new_vcpu)
    start = "\tenable_all_counters();\n" + start;
  functions.push_back(
      function_of(name, {program.declarations("\t"), start, program.steps, checks}));
  return paragraphs(functions);
}

std::string functions_for(const Reproducer& form, const Dialect& dialect, const std::string& name) {
  if (form.shape != PmuShape{} && !dialect.has_a_vmm)
    throw SetupError("the PMU's shape cannot be set in {}", dialect.project);
  const auto counts = counts_in(form);
  if (form.scripts.size() == 1)
    return functions_for(form.scripts[0], counts[0], form, dialect, name);
  std::vector<std::string> functions;
  std::string calls;
  for (std::size_t index = 0; index < form.scripts.size(); ++index) {
    const std::string part = fmt::format("{}_{}", name, index + 1);
    functions.push_back(functions_for(form.scripts[index], counts[index], form, dialect, part));
    calls += fmt::format("\t{}();\n", part);
  }
  functions.push_back(function_of(name, {calls}));
  return paragraphs(functions);
}

bool has_word(std::string_view code, std::string_view word) {
  const auto is_of_a_name = [&](std::size_t place) {
    return place < code.size() &&
           (std::isalnum(static_cast<unsigned char>(code[place])) != 0 || code[place] == '_');
  };
  for (std::size_t at = 0; (at = code.find(word, at)) != std::string_view::npos; ++at) {
    if (!is_of_a_name(at - 1) && !is_of_a_name(at + word.size())) return true;
  }
  return false;
}

// Puts each snippet that `code` needs before it.
std::string with_snippets(std::string code, const Dialect& dialect) {
  for (const std::span<const Snippet> snippets : {common_snippets(), dialect.snippets}) {
    for (const auto& [name, snippet] : snippets | std::views::reverse) {
      const bool joins_a_list =
          code.starts_with("#define") && std::ranges::count(snippet, '\n') == 1;
      if (has_word(code, name))
        code = fmt::format("{}{}{}", snippet, joins_a_list ? "" : "\n", code);
    }
  }
  constexpr std::string_view placeholder = "IRQ_REGS";
  for (std::size_t at = 0; (at = code.find(placeholder)) != std::string::npos;)
    code.replace(at, placeholder.size(), dialect.irq_regs);
  return code;
}

// The text is the user's, and must not end the comment.
std::string comment_on(const TestPrograms& test) {
  constexpr std::size_t width = 76;
  std::string text = on_one_line(test.summary.empty() ? test.name : test.summary);
  for (const char* mark : {"*/", "/*"}) {
    for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos;)
      text.insert(++at, " ");
  }
  return fmt::format("/*\n * {}\n *\n * Written by vpmucheck export.\n */\n",
                     fmt::join(wrapped(text, width), "\n * "));
}

}  // namespace

std::string to_c(const TestPrograms& test, Format format) {
  const Dialect& dialect = format == Format::selftest ? selftest_dialect() : unit_test_dialect();
  std::vector<std::string> functions;
  std::vector<GuestCode> parts;
  for (const Reproducer& form : test.forms) {
    const std::string name = fmt::format("test_{}", name_of(form.vendor.value()));
    functions.push_back(functions_for(form, dialect, name));
    parts.push_back({*form.vendor, name, needs_of(form), form.shape});
  }
  const std::string guest = paragraphs(functions);
  const std::string ending =
      dialect.ending(parts, [&](std::string_view word) { return has_word(guest, word); });
  return fmt::format("// SPDX-License-Identifier: GPL-2.0-or-later\n{}{}\n{}", comment_on(test),
                     dialect.includes, with_snippets(paragraphs({guest, ending}), dialect));
}

}  // namespace vpmu::exporting
