// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/output/output.h"

#include <memory>

#include "loader/probes/accounting.h"

namespace rdmatrace {

using namespace std::chrono_literals;

Output::Output(std::string path, SizeLimit limit, size_t max_queued)
    : path_(std::move(path)), file_(path_), max_queued_(max_queued) {
  if (limit.bytes != 0) flight_.emplace(file_, std::move(limit));
  writer_.emplace([this](std::span<const char> bytes) {
    // The first bytes are the header, which the file has already.
    if (!std::exchange(past_header_, true)) return;
    flight_ ? flight_->append(bytes) : file_.append(bytes);
  });
}

void Output::write(Event event, const EventSink& written) {
  // These are few, and the rest of the trace cannot be read without them.
  const bool vital = event.type() == RT_EVENT_end || event.type() == RT_EVENT_symbol ||
                     event.type() == RT_EVENT_probe || event.type() == RT_EVENT_loss ||
                     event.type() == RT_EVENT_hits || event.type() == RT_EVENT_test_result;
  // A flood of I/O gives way long before it could push out anything else.
  const bool routine = is_routine_io(event);
  const size_t limit = routine ? max_queued_ / 2 : max_queued_;
  Dropped& dropped = routine ? dropped_io_[event.hook()] : dropped_;
  if (!vital && queued_bytes_ > (dropped.count == 0 ? limit : limit / 4 * 3)) {
    if (dropped.count++ == 0) dropped.since = event.time();
    return;
  }
  const auto report_gap = [&](Hook hook, Dropped& gap) {
    if (gap.count == 0) return;
    OwnedEvent loss =
        loss_event(RT_LOSS_OUTPUT_STALLED, hook, std::exchange(gap.count, 0), gap.since);
    loss.header().time = event.header().time;
    batch_.append(loss.view());
    written(loss.view());
  };
  report_gap(routine ? event.hook() : Hook::none, dropped);
  if (event.type() == RT_EVENT_tick || event.type() == RT_EVENT_end) {
    for (auto& [hook, gap] : dropped_io_) report_gap(hook, gap);
  }
  batch_.append(event);
  constexpr uint8_t kLogError = 3;
  const auto* log = event.as<event::Log>();
  urgent_ |= event.has(RT_URGENT) || (log != nullptr && log->level <= kLogError);
  written(event);
  if (batch_.bytes().size() > (size_t{1} << 20)) hand_over();
}

void Output::store(const EventBuffer& batch) {
  // Chunks behind a failed one would read as damage.
  if (std::exchange(broken_, true)) return;
  Time last = stored_until_;
  try {
    batch.for_each([&](Event event) {
      writer_->write(event);
      last = event.time();
    });
    writer_->flush();
    // A slow disk is better spent on catching up.
    if ((queued_bytes_ -= batch.bytes().size()) == 0) file_.sync();
  } catch (const DiskFull&) {
    file_.end_on_full_disk(stored_until_);
    throw;
  }
  stored_until_ = last;
  broken_ = false;
}

void Output::hand_over() {
  const auto batch = std::make_shared<const EventBuffer>(std::exchange(batch_, {}));
  queued_bytes_ += batch->bytes().size();
  worker_.submit([this, batch] { store(*batch); });
  urgent_ = false;
  handed_over_ = monotonic_now();
}

void Output::pump() {
  worker_.backlog();
  if (!batch_.empty() && (urgent_ || monotonic_now() - handed_over_ >= 250ms)) hand_over();
}

void Output::flush() {
  hand_over();
  size_t left = SIZE_MAX;
  Time progressed{};
  while (const size_t backlog = worker_.backlog()) {
    if (std::exchange(left, backlog) != backlog) progressed = monotonic_now();
    if (monotonic_now() - progressed > 30s) {
      stuck_ = true;
      throw Error("writing " + path_ + " is stuck", "keep the trace off the device under test");
    }
    std::this_thread::sleep_for(5ms);
  }
}

}  // namespace rdmatrace
