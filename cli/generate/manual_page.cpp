// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzers/options.h"
#include "cli/generate/usage.h"

namespace rdmatrace {
namespace {

constexpr std::string_view kManualDescription = R"(.SH DESCRIPTION
.B rdmatrace
records the Linux RDMA stack with eBPF, and names the cause of a failure with the kernel's own
values as evidence.
Recording needs root; reading a trace needs neither root nor RDMA, and works on any machine.
A check that lacked a probe or lost events says "not checked", never "clean".
.PP
A TIME is written like 500ms, 30s, 5m or 2h, and a SIZE like 64K or 256M.
)";

constexpr std::string_view kManualEnd = R"(.SH EXIT STATUS
.B record
exits with the status of its command, and with 125 if it fails itself.
.B analyze
exits with 0 without findings, and with 1 with findings.
.B doctor
exits with 1 if something prevents recording.
Every command but
.B record
exits with 2 if it cannot do its job.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.B RDMATRACE_DEBUG
Shows the messages of libbpf and of the verifier.
.SH EXAMPLES
.nf
rdmatrace doctor
sudo rdmatrace record \-\- ./check nvme/008
rdmatrace analyze trace.bin
.fi
.SH SEE ALSO
.BR rdma (8),
.BR nvme (1)
.PP
The full manual is installed in share/doc/rdmatrace.
)";

// Text that roff prints as it is, wherever on a line it stands.
std::string roff_text(std::string_view text) {
  std::string safe = "\\&";
  for (const char c : text) {
    if (c == '-') {
      safe += "\\-";
    } else if (c == '\\') {
      safe += "\\e";
    } else {
      safe += c == '\n' ? ' ' : c;
    }
  }
  return safe;
}

std::string roff_form(const Usage::Option& option) {
  std::string form;
  for (const std::string& name : option.names) {
    form += fmt::format("{}\\fB{}\\fR", form.empty() ? "" : ", ", roff_text(name));
  }
  if (option.offer == Usage::Offer::command) form += "\\fB\\-\\-\\fR";
  if (option.value.empty()) return form;
  return fmt::format("{}{}\\fI{}\\fR{}", form, form.empty() ? "" : " ", roff_text(option.value),
                     option.many ? "..." : "");
}

std::string roff_synopsis(const Usage& program, const Usage& command) {
  std::string line = fmt::format("\\fB{} {}\\fR [\\fIOPTIONS\\fR]", program.name, command.name);
  for (const Usage::Option& option : command.options) {
    if (option.required) line += " " + roff_form({{option.names.front()}, option.value});
  }
  for (const Usage::Option& operand : command.operands) {
    line += operand.required ? " " + roff_form(operand) : " [" + roff_form(operand) + "]";
  }
  return line + "\n.br\n";
}

std::string roff_options(const Usage& usage, bool with_help) {
  std::string text;
  for (const auto* list : {&usage.operands, &usage.options}) {
    for (const Usage::Option& option : *list) {
      if (!with_help && !option.names.empty() && option.names.back() == "--help") continue;
      text += fmt::format(".TP\n{}\n{}\n", roff_form(option), roff_text(option.help));
    }
  }
  return usage.footer.empty() ? text : text + ".PP\n" + roff_text(usage.footer) + "\n";
}

}  // namespace

std::string manual_page(const Usage& program, const std::string& version) {
  std::string page = fmt::format(
      ".TH RDMATRACE 1 \"\" \"{0} {1}\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n",
      program.name, version, program.help);
  for (const Usage& command : program.commands) page += roff_synopsis(program, command);
  page.append(kManualDescription).append(".SH OPTIONS\n").append(roff_options(program, true));
  page += ".SH COMMANDS\n";
  for (const Usage& command : program.commands) {
    page += fmt::format(".SS {}\n{}.\n{}", command.name, roff_text(command.help),
                        roff_options(command, false));
  }
  page += fmt::format(".SH FINDINGS\nA KIND is one of:\n{}.\n",
                      roff_text(fmt::format("{}", fmt::join(all_kinds(), ", "))));
  return page.append(kManualEnd);
}

}  // namespace rdmatrace
