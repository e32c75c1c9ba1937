// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/scene.h"

#include <fmt/format.h>
#include <algorithm>

#include "analyzers/findings/links.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

using Kind = Message::Kind;

// A storm of one wording is quoted once.
std::vector<std::string> quotes(const Episode& episode, const std::string& label) {
  constexpr size_t kMaxQuotes = 12;
  std::vector<std::string> lines;
  std::map<size_t, unsigned> seen;
  size_t last_row = SIZE_MAX;
  for (const LogLine* line : episode.lines) {
    if (lines.size() == kMaxQuotes) break;
    if (std::exchange(last_row, line->row) != line->row && ++seen[line->row] <= 2)
      lines.push_back(label + line->quoted());
  }
  return lines;
}

std::string aftermath_text(const Episode& episode, const LogLine& line) {
  const std::string& who = episode.subject;
  switch (line.kind) {
    case Kind::io_error:
    case Kind::command_failed: {
      if (line.has("disk")) return "I/O failed on " + line.value("disk");
      const int64_t status = line.has("sct")
                                 ? (line.number("sct") & 7) << 8 | (line.number("sc") & 0xff)
                                 : line.number("result");
      return fmt::format("{} failed with {}", line.value("command"),
                         result_text(protocol_named(line.source()), status));
    }
    case Kind::recovery: return who + " went into error recovery";
    case Kind::reconnected: return who + " reconnected";
    case Kind::connect_failed:
      if (!line.has("result") || episode.has({Kind::reconnecting})) return "";
      return fmt::format("the connect of {} failed with {}", who,
                         result_text(protocol_named(line.source()), line.number("result")));
    default: return "";
  }
}

bool is_test_name(std::string_view name) {
  return !name.empty() && name[0] != '-' && std::all_of(name.begin(), name.end(), [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '-' && c <= '9') || c == '_';
  });
}

// Nothing of a log goes into a command unless it is a number or a test's name.
void add_command(Finding& finding) {
  const Value& facts = finding.facts;
  std::string command = "sudo rdmatrace record";
  std::string lead = facts["side"].text() == "target"
                         ? "To settle it, run this on the target and make it happen again:"
                         : "To settle it, run this and make it happen again:";
  const std::string test = finding.runs.empty() ? "" : finding.runs.begin()->second.test;
  const bool in_test = is_test_name(test);
  const std::string reset = facts["operation"].text() == "reset" ? finding.reset_command : "";
  if (in_test || !reset.empty()) {
    command += " -- " + (in_test ? "./check " + test : reset);
    lead = "To settle it:";
  }
  finding.facts["record"] = command;
  finding.say(lead);
  finding.details.push_back({Detail::Style::frame, command});
}

void add_aftermath(Finding& finding, const Episode& episode) {
  std::set<size_t> told;
  for (const LogLine* line : episode.lines) {
    if (!told.insert(line->row).second) continue;
    if (std::string text = aftermath_text(episode, *line); !text.empty())
      finding.aftermath.push_back(std::move(text));
  }
  if (episode.end == Episode::End::given_up)
    finding.aftermath.push_back(episode.subject + " gave up reconnecting and was removed");
}

}  // namespace

const Protocol* Scene::protocol() const {
  if (!is_logged()) return qp && qp->owner.pid == 0 ? protocol_of_module(qp->owner.name) : nullptr;
  const Protocol* own = protocol_named(line->source());
  for (auto other = episode->lines.begin(); own == nullptr && other != episode->lines.end();
       ++other)
    own = protocol_named((*other)->source());
  return own;
}

uint64_t Scene::count() const {
  if (!is_logged()) return 1;
  return std::count_if(episode->lines.begin(), episode->lines.end(), [&](const LogLine* other) {
    return other->row == line->row && other->value("status") == line->value("status");
  });
}

Scene scene_at(Time time, const QpPtr& qp) {
  return {time, qp, qp ? qp->life : nullptr, qp && was_taken_down(*qp, *qp->life, time)};
}

Scene scene_at(const Episode& episode, const LogLine& line) {
  return {line.time, line.qp(), line.life(), line.in_teardown || episode.excuses(line),
          &line,     &episode};
}

std::string place_text(const Scene& scene) {
  if (scene.qp) return qp_text(*scene.qp);
  if (!scene.is_logged()) return "a QP";
  const LogLine& line = *scene.line;
  if (line.has("qp")) return fmt::format("QP {} on {}", line.value("qp"), line.value("device"));
  if (line.has("owner")) return owner_text({0, line.value("owner")});
  if (line.has("device")) return line.value("device");
  return scene.episode->subject.empty() ? "a QP" : scene.episode->subject;
}

std::string result_text(const Protocol* protocol, int64_t result) {
  const auto value = static_cast<int>(result);
  const bool own = value > 0 && protocol != nullptr && protocol->status_text != nullptr;
  return own ? protocol->status_text(value) : errno_text(value);
}

std::string with_result(const Scene& scene, int64_t result) {
  return result == 0 ? "" : " with " + result_text(scene.protocol(), result);
}

void describe_line(Finding& finding, const Scene& scene) {
  finding.count = scene.count();
  finding.signature =
      fmt::format("logged {} {}", scene.line->value("owner"), scene.line->value("result"));
  if (scene.follows_trouble()) finding.depth = Depth::aftermath;
}

void describe_from_log(Finding& finding, const Scene& scene, const std::string& label) {
  const LogLine& line = *scene.line;
  const Episode& episode = *scene.episode;
  finding.source = line.beside_probes ? Finding::Source::log_beside_probes : Finding::Source::log;
  finding.end = episode.lines.back()->time;
  finding.evidence = quotes(episode, label);
  // In a log alone, no two lines have the same time.
  finding.links.push_back(
      {Link::To::episode, static_cast<uint64_t>(episode.lines.front()->time.count())});
  for (const LogLine* other : episode.lines) {
    if (!other->known_session()) continue;
    link_to(finding, *other->known_session());
    finding.born = std::min(finding.born, other->known_session()->born);
    break;
  }
  finding.unplaced = line.beside_probes && !scene.qp && !line.known_session();
  if (!scene.qp && !is_of_adapter(line.kind)) finding.links.push_back(kAnyLoggedTrouble);
  if (line.beside_probes && line.has("module"))
    finding.links.push_back(consumer_link({0, line.value("module")}));

  Value& facts = finding.facts;
  facts["log_only"] = true;
  if (!episode.subject.empty()) facts["controller"] = episode.subject;
  for (const char* name : {"side", "device"}) {
    if (line.has(name)) facts[name] = line.value(name);
  }
  if (line.has("qp")) facts["qp_num"] = line.number("qp");
  if (line.has("qid")) facts["queue"] = line.number("qid");
  if (line.number("result") < 0) facts["errno"] = errno_name(line.number("result"));
  add_aftermath(finding, episode);
}

void complete_from_log(Finding& finding) {
  if (finding.source == Finding::Source::probes) return;
  auto& known = finding.consequences;
  for (const std::string& text : finding.aftermath) {
    if (std::find(known.begin(), known.end(), text) == known.end()) known.push_back(text);
  }
  const bool alone = finding.source == Finding::Source::log;
  finding.details.insert(
      finding.details.begin(),
      {Detail::Style::fact,
       alone ? "From the log only." : "Only the kernel log shows it; no probe did."});
  if (alone) add_command(finding);
}

}  // namespace rdmatrace
