// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/wording.h"

#include <algorithm>

#include "base/strings.h"
#include "logs/pattern.h"

namespace rdmatrace {

namespace {

void find_subject(Message& message, std::span<const WordingTable* const> tables) {
  for (const WordingTable* table : tables) {
    for (const std::string_view start : table->subjects) {
      if (start.empty() || match_pattern(start, message.text) != Match::yes) continue;
      match_pattern(start, message.text, &message.own_sense().values);
      if (message.has("instance"))
        message.own_sense().session =
            std::string(table->session_prefix) + message.value("instance");
      return;
    }
  }
}

}  // namespace

Wordings::Wordings() { add("", core_wordings()); }

void Wordings::add(std::string_view source, const WordingTable& table) {
  auto place =
      std::find_if(rows_.begin(), rows_.end(), [](const Row& row) { return row.source.empty(); });
  for (const Wording& wording : table.rows)
    place = rows_.insert(place, {&wording, &table, source, longest_word(wording.pattern)}) + 1;
  by_first_byte_ = {};
  for (size_t i = 0; i < rows_.size(); ++i) {
    const unsigned char first = rows_[i].wording->pattern[0];
    for (size_t byte = 0; byte < by_first_byte_.size(); ++byte) {
      if (first == '{' || byte == first || byte == kNoByte) by_first_byte_[byte].push_back(i);
    }
  }
  tables_.push_back(&table);
  for (const std::string_view word : split(table.words, "|")) words_.push_back(word);
}

const Wordings::Row* Wordings::find(std::string_view text, bool* unfinished) const {
  for (const size_t i : by_first_byte_[text.empty() ? kNoByte : static_cast<uint8_t>(text[0])]) {
    const Row& row = rows_[i];
    const std::string_view pattern = row.wording->pattern;
    const bool only_whole = unfinished == nullptr || *unfinished;
    if (pattern[0] == '{' && only_whole && !contains(text, row.word)) continue;
    const Match match = match_pattern(pattern, text);
    if (match == Match::yes) return &row;
    if (unfinished != nullptr) *unfinished |= match == Match::unfinished;
  }
  return nullptr;
}

void Wordings::recognize(Message& message) const {
  // Frames are indented.
  const std::string_view text = trim(message.text);
  const Row* row = find(text, nullptr);
  if (row == nullptr) return find_subject(message, tables_);
  message.kind = row->wording->kind;
  message.own_sense().source = row->source;
  message.row = row - rows_.data();
  message.of_rdma = row->wording->mark == Wording::rdma;
  auto& values = message.own_sense().values;
  match_pattern(row->wording->pattern, text, &values);
  for (const std::string_view pair : split(row->wording->implied, ",")) {
    values[std::string(pair.substr(0, pair.find('=')))] = pair.substr(pair.find('=') + 1);
  }
  if (message.has("instance")) {
    message.own_sense().session = std::string(row->table->session_prefix) + values["instance"];
    values["module"] = row->table->session_module;
  } else if (message.has("owner")) {
    values["module"] = values["owner"];
  }
  // In "NAME/PID" the name may hold slashes too.
  if (const auto thread = values.find("thread"); thread != values.end())
    thread->second.erase(0, thread->second.rfind('/') + 1);
}

Resemblance Wordings::resemblance(std::string_view text) const {
  Resemblance like;
  if (const Row* row = find(text, &like.unfinished)) {
    const std::string_view pattern = row->wording->pattern;
    like.kind = row->wording->kind;
    like.weight = pattern.size();
    like.open_ended = pattern.ends_with('}') && pattern[pattern.size() - 3] != ':';
    like.vague = row->wording->mark == Wording::vague;
  }
  return like;
}

std::vector<std::pair<std::string, std::string>> Wordings::names_in(std::string_view text) const {
  std::vector<std::pair<std::string, std::string>> names;
  for (const WordingTable* table : tables_) {
    for (const std::string_view pattern : table->names) {
      std::map<std::string, std::string> values;
      if (match_pattern(pattern, trim(text), &values) != Match::yes) continue;
      for (const auto& [sort, name] : values)
        names.emplace_back(sort.substr(0, sort.find_first_of("0123456789")), name);
      break;
    }
  }
  return names;
}

std::vector<std::string_view> Wordings::patterns() const {
  std::vector<std::string_view> all;
  all.reserve(rows_.size());
  for (const Row& row : rows_) all.push_back(row.wording->pattern);
  return all;
}

bool Wordings::is_worth_quoting(std::string_view text) const {
  return std::any_of(words_.begin(), words_.end(),
                     [&](std::string_view word) { return contains(text, word); });
}

}  // namespace rdmatrace
