// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/prefix.h"

#include <algorithm>
#include <cctype>

#include "base/strings.h"
#include "traces/events/test_marker.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

// Each of the parsers below works on a copy, which is dropped if it fails.
struct Cursor {
  std::string_view rest;
  Prefix prefix = {};
  bool dated = false;  // in a form that only syslog and journalctl write

  void blanks() { rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size())); }
  bool take(std::string_view text) {
    if (!rest.starts_with(text)) return false;
    rest.remove_prefix(text.size());
    return true;
  }
  std::string_view until(std::string_view ends) {
    const std::string_view taken = rest.substr(0, rest.find_first_of(ends));
    rest.remove_prefix(taken.size());
    return taken;
  }
  std::string_view word() {
    const std::string_view taken = until(" \t");
    blanks();
    return taken;
  }
  // The number of its digits; 0 if there are none, or too many.
  size_t number(int64_t& value, size_t most) {
    size_t digits = 0;
    for (value = 0; digits < rest.size() && rest[digits] >= '0' && rest[digits] <= '9'; ++digits) {
      if (digits == most) return 0;
      value = value * 10 + (rest[digits] - '0');
    }
    rest.remove_prefix(digits);
    return digits;
  }
};

using Parser = bool (*)(Cursor&);

bool attempt(Cursor& cursor, Parser parse) {
  Cursor copy = cursor;
  if (!parse(copy)) return false;
  copy.blanks();
  cursor = copy;
  return true;
}

bool add_fraction(Cursor& c) {
  int64_t value = 0;
  const size_t digits = c.take(".") || c.take(",") ? c.number(value, 9) : 0;
  Duration unit = 1s;
  for (size_t i = 0; i < digits; ++i) unit /= 10;
  c.prefix.time += digits == 0 ? 0s : unit * value;
  c.prefix.resolution = unit > 1us ? unit : 0s;
  return digits != 0;
}

void set_time(Cursor& c, LogClock clock, Duration time) {
  c.prefix.nested = c.prefix.clock == LogClock::wall;
  c.prefix.clock = clock;
  c.prefix.time = time;
  c.prefix.has_year = true;
}

// A year of 0 is not known; it stands for a leap year, so that every date exists.
void set_date(Cursor& c, int64_t year, int64_t month, int64_t day) {
  using namespace std::chrono;
  const auto known = static_cast<int>(std::clamp<int64_t>(year == 0 ? 2000 : year, 1970, 2200));
  const sys_days first(std::chrono::year(known) /
                       static_cast<int>(std::clamp<int64_t>(month, 1, 12)) / 1);
  c.prefix.time += first.time_since_epoch() + days(std::max<int64_t>(day, 1) - 1);
  c.prefix.has_year = year != 0;
}

// A name in another language counts as January: only the turn of a month then goes wrong.
int64_t month_number(std::string_view name) {
  const size_t at =
      std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec").find(name.substr(0, 3));
  return name.size() < 3 || at % 3 != 0 || at > 33 ? 0 : static_cast<int64_t>(at / 3 + 1);
}

bool time_of_day(Cursor& c, bool with_seconds = true) {
  int64_t hours = 0;
  int64_t minutes = 0;
  int64_t seconds = 0;
  if (c.number(hours, 2) == 0 || !c.take(":") || c.number(minutes, 2) != 2) return false;
  if (with_seconds && (!c.take(":") || c.number(seconds, 2) != 2)) return false;
  set_time(c, LogClock::wall, hours * 1h + minutes * 1min + seconds * 1s);
  add_fraction(c);
  return true;
}

// 6,812,917600993,-;
bool kmsg_fields(Cursor& c) {
  int64_t priority = 0;
  int64_t sequence = 0;
  int64_t microseconds = 0;
  if (c.number(priority, 4) == 0 || !c.take(",") || c.number(sequence, 18) == 0 || !c.take(",") ||
      c.number(microseconds, 15) == 0 || !c.take(","))
    return false;
  if (c.rest.find_first_of("0123456789") == 0) return false;
  c.until("; ");
  set_time(c, LogClock::boot, microseconds * 1us);
  c.prefix.level = priority % 8;
  c.prefix.escaped = true;
  return c.take(";");
}

// <6>, and RFC 5424's <6>1
bool raw_priority(Cursor& c) {
  int64_t priority = 0;
  if (!c.take("<") || c.number(priority, 4) == 0 || !c.take(">")) return false;
  c.prefix.level = priority % 8;
  if (c.rest.starts_with("1 20")) c.take("1");
  return true;
}

// kern  :info  :
bool decoded_priority(Cursor& c) {
  static const auto levels = split("emerg alert crit err warn notice info debug", " ");
  const std::string_view facility = c.until(": ");
  c.blanks();
  if (facility.empty() || facility.size() > 8 || !c.take(":")) return false;
  const auto level = std::find(levels.begin(), levels.end(), c.until(": "));
  c.prefix.level = level - levels.begin();
  c.blanks();
  return level != levels.end() && c.take(":");
}

// Closes a bracket, which with `dmesg -d` also holds the step.
bool closing(Cursor& c) {
  c.blanks();
  if (c.take("<")) {
    c.until(">");
    if (!c.take(">")) return false;
  }
  return c.take("]");
}

// [  917.600993], [  +0.000123]
bool bracketed_seconds(Cursor& c) {
  if (!c.take("[")) return false;
  c.blanks();
  const bool back = c.take("-");
  const bool step = back || c.take("+");
  int64_t seconds = 0;
  if (c.number(seconds, 9) == 0) return false;
  set_time(c, step ? LogClock::wall : LogClock::boot, seconds * 1s);
  c.prefix.form = step ? Prefix::Form::step : Prefix::Form::absolute;
  if (!add_fraction(c)) return false;
  if (back) c.prefix.time = 0s;
  return closing(c);
}

// [<    0.000123>]
bool bracketed_step(Cursor& c) {
  if (!c.take("[<")) return false;
  c.blanks();
  int64_t seconds = 0;
  if (c.number(seconds, 9) == 0) return false;
  set_time(c, LogClock::wall, seconds * 1s);
  c.prefix.form = Prefix::Form::step;
  return add_fraction(c) && c.take(">]");
}

// [ T1234], [    C2]
bool caller_id(Cursor& c) {
  if (!c.take("[")) return false;
  c.blanks();
  int64_t id = 0;
  return (c.take("T") || c.take("C")) && c.number(id, 10) != 0 && c.take("]");
}

// Dec 25 16:03:10
bool month_day_time(Cursor& c) {
  const std::string_view month = c.word();
  int64_t day = 0;
  if (month.empty() || month.size() > 9 || c.number(day, 2) == 0 || !c.take(" ")) return false;
  c.blanks();
  if (!time_of_day(c)) return false;
  int64_t year = 0;
  if (c.rest.starts_with(" 20") || c.rest.starts_with(" 19")) {
    Cursor ahead = c;
    ahead.take(" ");
    const bool is_year = ahead.number(year, 4) == 4 && ahead.rest.find_first_of(" ]") == 0;
    if (is_year) c = ahead;
    year = is_year ? year : 0;
  }
  set_date(c, year, month_number(month), day);
  return true;
}

bool syslog_date(Cursor& c) {
  c.dated = true;
  return month_day_time(c);
}

// [Fri Dec 25 16:03:10 2026]
bool bracketed_ctime(Cursor& c) {
  if (!c.take("[")) return false;
  c.word();
  return month_day_time(c) && closing(c);
}

// [Dec25 16:03], [Dec 5 16:03]
bool bracketed_minute(Cursor& c) {
  if (!c.take("[")) return false;
  const std::string_view month = c.until(" 0123456789]");
  c.blanks();
  int64_t day = 0;
  if (month.empty() || c.number(day, 2) == 0 || !c.take(" ") || !time_of_day(c, false))
    return false;
  set_date(c, 0, month_number(month), day);
  c.prefix.form = Prefix::Form::minute;
  c.prefix.resolution = 0s;
  return c.take("]");
}

// 2026-12-25T16:03:10,123456+01:00, and the same in brackets or with a blank
bool iso_date(Cursor& c) {
  const bool bracket = c.take("[");
  int64_t year = 0;
  int64_t month = 0;
  int64_t day = 0;
  if (c.number(year, 4) != 4 || !c.take("-") || c.number(month, 2) != 2 || !c.take("-") ||
      c.number(day, 2) != 2 || !(c.take("T") || c.take(" ")) || !time_of_day(c))
    return false;
  set_date(c, year, month, day);
  c.until(" \t]");
  return !bracket || c.take("]");
}

// A terminal's [16:03:10.123]
bool bracketed_time(Cursor& c) { return c.take("[") && time_of_day(c) && c.take("]"); }

// Fri 2026-12-25 16:03:10 UTC
bool full_date(Cursor& c) {
  if (c.word().size() != 3 || !iso_date(c)) return false;
  c.blanks();
  c.dated = true;
  return !c.word().empty();
}

// 1798214590.123456
bool unix_date(Cursor& c) {
  int64_t seconds = 0;
  if (c.number(seconds, 10) != 10 || seconds > 4'000'000'000) return false;
  set_time(c, LogClock::wall, seconds * 1s);
  return add_fraction(c) && c.take(" ");
}

// "kernel:", "HOST kernel:", busybox's "HOST kern.err kernel:", RFC 5424's "HOST kernel - - -"
bool kernel_tag(Cursor& c) {
  for (int words = 0; words < 3; ++words) {
    if (c.take("kernel:") || c.take("kernel - - -")) {
      c.dated = false;
      return true;
    }
    const std::string_view word = c.word();
    if (word.empty() || word.ends_with(':') || (words == 1 && !word.starts_with("kern.")))
      return false;
    if (words == 0) c.prefix.host = word;
  }
  return false;
}

// What a program writes to /dev/kmsg comes under some name of its own, or under none.
bool blktests_tag(Cursor& c) {
  const size_t at = c.rest.substr(0, 200).find(" " + std::string(kTestMarkerStart));
  const auto words = split(c.rest.substr(0, at == std::string_view::npos ? 0 : at), " ");
  if (words.empty() || words.size() > 2 || (!c.dated && !words.back().ends_with(':'))) return false;
  if (!words[0].ends_with(':')) c.prefix.host = words[0];
  c.rest.remove_prefix(at);
  c.dated = false;
  return true;
}

bool dmesg_stamp(Cursor& c) {
  if (!c.rest.starts_with('[')) return false;
  const bool found = attempt(c, bracketed_seconds) || attempt(c, bracketed_ctime) ||
                     attempt(c, bracketed_minute) || attempt(c, bracketed_step);
  c.dated &= !found;
  return attempt(c, caller_id) || found;
}

}  // namespace

// Prefixes nest, as with the kernel's own stamp in a syslog. The innermost time is the best.
std::optional<Prefix> parse_prefix(std::string_view line) {
  Cursor cursor{line};
  cursor.blanks();
  const size_t bare = cursor.rest.size();
  if (!attempt(cursor, kmsg_fields)) {
    if (!attempt(cursor, raw_priority)) attempt(cursor, decoded_priority);
    for (const Parser date : {iso_date, syslog_date, full_date, unix_date, bracketed_time}) {
      if (attempt(cursor, date)) break;
    }
    dmesg_stamp(cursor);
    const bool prefixed = cursor.rest.size() != bare;
    if (prefixed || cursor.rest.starts_with("kernel:")) {
      if (!attempt(cursor, kernel_tag)) attempt(cursor, blktests_tag);
      attempt(cursor, raw_priority);
      dmesg_stamp(cursor);
    }
  }
  if (cursor.rest.size() == bare) return std::nullopt;
  cursor.prefix.foreign = cursor.dated;
  cursor.prefix.text = cursor.rest;
  return cursor.prefix;
}

// netconsole puts the release and a comma before the fields.
std::optional<Prefix> find_stamp(std::string_view line, std::string_view& before) {
  constexpr size_t kMaxBefore = 512;
  for (size_t at = 1; at < std::min(line.size(), kMaxBefore); ++at) {
    const bool number = std::isdigit(static_cast<unsigned char>(line[at])) != 0 &&
                        contains(" \t,:]>", line.substr(at - 1, 1));
    if (!number && line[at] != '[') continue;
    Cursor cursor{line.substr(at)};
    if (!(number ? attempt(cursor, kmsg_fields) : dmesg_stamp(cursor)) ||
        cursor.prefix.clock == LogClock::none)
      continue;
    attempt(cursor, kernel_tag);
    before = line.substr(0, at);
    cursor.prefix.text = cursor.rest;
    return cursor.prefix;
  }
  return std::nullopt;
}

}  // namespace rdmatrace
