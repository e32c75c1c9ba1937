// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An MR pool could not be filled.
#include <algorithm>

#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/firmware_explanation.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

// What the probes know of the allocation that failed.
struct Allocation {
  event::AllocMr request;
  Owner owner;
  uint32_t function;  // that fills the pool, or else that allocates
  bool of_pool;
  uint32_t failed_at;
  Device device;  // as it was before the partial pool was freed
  bool counted;
};

struct PoolFailure {
  Scene scene;
  int error = 0;  // 0 if unknown
  const Protocol* protocol = nullptr;
  std::optional<uint64_t> size = {};
  std::optional<uint64_t> channel = {};  // its number
  uint64_t channels_wanted = 0;
  // The pool of the channel's other end, if that is on the same device.
  uint64_t other_side = 0;
  SessionPtr session = {};
  std::optional<Allocation> allocation = {};
  std::shared_ptr<const FailedCommand> command = {};
};

// The line that names the pool has no errno; the next one on the same side has.
int logged_pool_error(const Scene& scene) {
  const LogLine& failure = *scene.line;
  for (const LogLine* line : scene.episode->lines) {
    const bool same_side = line->value("side") == failure.value("side") ||
                           (line->kind == Message::Kind::connect_failed && failure.has("qid"));
    if (line->time >= failure.time && same_side && line->number("result") < 0)
      return static_cast<int>(line->number("result"));
  }
  return 0;
}

PoolFailure logged_pool_failure(const Scene& scene) {
  const LogLine& line = *scene.line;
  PoolFailure failure{scene, logged_pool_error(scene), scene.protocol()};
  if (line.has("size")) failure.size = line.number("size");
  if (line.has("qid")) failure.channel = line.number("qid");
  if (const LogLine* creating = scene.episode->first({Message::Kind::creating_queues}))
    failure.channels_wanted = creating->number("queues");
  return failure;
}

struct ResourceRow {
  Time time;
  std::string device;
  std::string name;
  event::DriverResource values;
};

enum class PoolCause { limit, memory, parameter, unknown, adapter };

PoolCause cause_of(const FailedCommand& command) {
  using Status = FirmwareTable::Status;
  const Status* status = command.known_status();
  const Status::Sort sort = status == nullptr ? Status::other : status->sort;
  return sort == Status::limit       ? PoolCause::limit
         : sort == Status::parameter ? PoolCause::parameter
                                     : PoolCause::adapter;
}

// The errno does not tell: one driver's exhaustion is ENOMEM on one kernel and EINVAL on the next.
PoolCause cause_of(const PoolFailure& failure, const ResourceRow* exhausted) {
  if (failure.error == kernel::kEio || failure.error == kernel::kEnolink ||
      failure.error == kernel::kEtimedout)
    return PoolCause::adapter;
  if (!failure.allocation)
    return failure.error == kernel::kEopnotsupp ? PoolCause::parameter : PoolCause::unknown;
  const Allocation& made = *failure.allocation;
  const event::AllocMr& request = made.request;
  const bool full =
      request.max_mr != 0 && made.device.mrs + made.device.kernel_pds >= request.max_mr;
  if (exhausted != nullptr || full) return PoolCause::limit;
  if (failure.error == kernel::kEopnotsupp || request.max_num_sg > request.max_pages)
    return PoolCause::parameter;
  if (!made.counted) return PoolCause::unknown;
  if (failure.error == kernel::kEnomem) return PoolCause::memory;
  // All MRs of a pool are asked for alike, so parameters that were good once are not the cause.
  if (made.failed_at > 1 || failure.error == kernel::kEnospc) return PoolCause::limit;
  return failure.error == kernel::kEinval && made.of_pool ? PoolCause::parameter
                                                          : PoolCause::unknown;
}

class MrPoolFailure : public Check {
 public:
  explicit MrPoolFailure(Model& model)
      : model_(model), failures_(model, std::bind_front(&MrPoolFailure::explain, this)) {
    model.feed.on_return({Hook::alloc_mr, Hook::alloc_mr_integrity}, [this](Call& call) {
      if (call.result != 0 && call.args<event::AllocMr>() != nullptr) note_failure(call);
    });
    model.feed.on<event::DriverResource>([this](const event::DriverResource& e) {
      constexpr size_t kMaxRows = 8192;
      if (rows_.size() == kMaxRows) rows_.pop_front();
      rows_.push_back(
          {time_of(e), std::string(text_of(e, e.device)), std::string(text_of(e, e.row)), e});
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::alloc_mr, Hook::mr_pool_init});
    failures_.conclude(conclusion);
    add_unseen(conclusion);
    for (const Scene& scene : conclusion.only_logged(Message::Kind::pool_failed))
      explain(conclusion, logged_pool_failure(scene));
  }

 private:
  // The probe only counts the calls of a consumer that keeps failing.
  void add_unseen(Conclusion& conclusion) const {
    if (model_.recording.suppressed(Hook::alloc_mr) == 0 || conclusion.size() == 0) return;
    conclusion.count_unseen(Hook::alloc_mr);
    Finding& finding = conclusion.at(conclusion.size() - 1);
    const auto& last = failures_.kept().back();
    const Duration time =
        std::max(last.repeats.last, last.scene.time) - failures_.kept().front().scene.time;
    // The probe lets a second's share through at its start.
    const auto rate =
        static_cast<uint64_t>(static_cast<double>(finding.count) / (seconds(time) + 1));
    finding.facts["per_second"] = rate;
    finding.details.insert(finding.details.begin(),
                           {Detail::Style::fact, fmt::format("It tried again about {} a second.",
                                                             counted(rate, "time"))});
  }

  // A consumer that allocates on demand may try again without a pause.
  bool repeats_last(const Call& call) {
    if (failures_.kept().empty()) return false;
    auto& last = failures_.kept().back();
    if (last.allocation->of_pool || last.allocation->request.pd != call.object() ||
        last.error != call.result ||
        call.end - std::max(last.scene.time, last.repeats.last) > std::chrono::seconds(2) ||
        model_.tests.at(last.scene.time) != model_.tests.at(call.end))
      return false;
    last.repeats = {last.repeats.count + 1, call.end};
    return true;
  }

  void note_failure(Call& call) {
    call.failure_told = true;
    if (call.failed_command) call.failed_command->told = true;
    const Call* pool = call.parent;
    while (pool != nullptr && !step_of(pool->hook).is(Step::fills_mr_pool)) pool = pool->parent;
    if (pool == nullptr && repeats_last(call)) return;
    const Call* rw = call.within(Hook::rw_init_mrs);
    const Call& filler = rw != nullptr ? *rw : pool != nullptr ? *pool : call;
    const event::AllocMr& request = *call.args<event::AllocMr>();
    const Device& device = *model_.objects.device(request.device);
    const auto pd = model_.objects.pd(request.pd);
    const bool gaps = model_.recording.lost_since(Hook::object_add, {}) ||
                      model_.recording.lost_since(Hook::object_del, {});

    const QpPtr qp = pool != nullptr ? pool->qp : nullptr;
    PoolFailure failure{{call.end, qp, qp ? qp->life : nullptr}, call.result};
    failure.allocation = {request,
                          pd ? pd->owner : Owner{},
                          filler.header().function,
                          pool != nullptr,
                          pool != nullptr ? pool->mrs_made + 1 : 0,
                          device,
                          device.counted && !gaps};
    failure.protocol = pd ? protocol_of_module(pd->owner.name) : nullptr;
    if (failure.protocol == nullptr && pool != nullptr)
      failure.protocol = protocol_of_hook(pool->hook);
    if (const auto* args = pool != nullptr ? pool->args<event::MrPool>() : nullptr)
      failure.size = args->size;
    failure.command = call.failed_command;
    if (qp && qp->channel) note_channel(failure);
    failures_.add(std::move(failure));
    model_.watchdog.request({Lookup::Kind::driver_resources, RT_AT_FAILURE});
  }

  void note_channel(PoolFailure& failure) const {
    const Qp& qp = *failure.scene.qp;
    const Channel& channel = *qp.channel;
    const ConnectionPtr peer = qp.connection ? qp.connection->peer.lock() : nullptr;
    failure.protocol = channel.protocol;
    failure.channel = channel.number;
    failure.session =
        peer && peer->channel && peer->channel->session ? peer->channel->session : channel.session;
    if (failure.session)
      failure.channels_wanted =
          channel.number == 0 ? failure.session->channels_wanted : failure.session->channels;
    // The other side's pools are as large as that of its newest channel of the same kind.
    Time newest{};
    for (const auto& [address, other] : model_.objects.qps()) {
      const bool alike = other->channel && other->channel->target != channel.target &&
                         (other->channel->number == 0) == (channel.number == 0);
      if (alike && other->device == qp.device && other->born >= newest) {
        newest = other->born;
        failure.other_side = other->pool_size;
      }
    }
  }

  // The row whose count of failures rose between the last reading before and the first after.
  const ResourceRow* exhausted_row(const PoolFailure& failure) const {
    std::map<std::string, uint64_t> before;
    for (const ResourceRow& row : rows_) {
      if (!failure.allocation || row.device != failure.allocation->device.name) continue;
      if (row.time < failure.scene.time) {
        before[row.name] = row.values.fail;
      } else if (const auto last = before.extract(row.name);
                 last && row.values.fail > last.mapped()) {
        return &row;
      }
    }
    return nullptr;
  }

  static std::string title_of(const PoolFailure& failure) {
    const Scene& scene = failure.scene;
    if (!failure.allocation) {
      const LogLine& line = *scene.line;
      const SessionPtr named =
          std::make_shared<Session>(Session{failure.protocol, 0, line.session()});
      const std::string whose = failure.channel
                                    ? channel_text({failure.protocol, false,
                                                    static_cast<uint32_t>(*failure.channel), named})
                                : line.has("owner") ? place_text(scene)
                                                    : "a target's queue";
      return fmt::format("the {}MR pool of {} could not be filled",
                         line.has("integrity") ? "integrity " : "", whose);
    }
    const Allocation& made = *failure.allocation;
    if (!made.of_pool)
      return fmt::format("{} could not allocate an MR on {}", owner_text(made.owner),
                         made.device.name);
    const std::string pool =
        scene.qp ? "the MR pool of " +
                       (scene.qp->channel ? channel_text(*scene.qp->channel) : qp_text(*scene.qp))
        : failure.protocol != nullptr ? fmt::format("{}'s MR pool", failure.protocol->title)
                                      : "an MR pool";
    return fmt::format("{} failed at MR {}{}", pool, made.failed_at,
                       failure.size ? fmt::format(" of {}", *failure.size) : "");
  }

  void explain(Conclusion& conclusion, const PoolFailure& failure) const {
    constexpr std::array kCauses{"limit", "memory", "parameter", "unknown", "adapter"};
    Finding& finding = conclusion.add(title_of(failure), failure.scene);
    const ResourceRow* row = exhausted_row(failure);
    const std::optional<FailedCommand> command =
        failure.command ? *failure.command
                        : refusal_logged_before(finding, model_, failure.scene.time);
    const PoolCause cause = command ? cause_of(*command) : cause_of(failure, row);
    finding.facts["cause"] = kCauses.at(static_cast<size_t>(cause));
    if (failure.error != 0) finding.facts["errno"] = errno_name(failure.error);
    if (failure.size || failure.allocation)
      finding.facts["pool_size"] = failure.size ? Value(*failure.size) : Value();
    if (failure.allocation) {
      describe_allocation(finding, failure, cause);
      explain_holders(finding, *failure.allocation);
      if (row != nullptr) explain_row(finding, *row, failure.allocation->device.driver);
    } else {
      const LogLine& line = *failure.scene.line;
      finding.signature = fmt::format("logged by {} {}", line.value("side"), failure.error);
      finding.count = failure.scene.count();
      if (line.has("function")) finding.facts["function"] = line.value("function");
      if (failure.error != 0)
        finding.say(fmt::format("The allocation returned {}.", errno_text(failure.error)));
    }
    const std::string about_holders = finding.advice;
    if (command) {
      blame_command(finding, model_, *command, failure.command != nullptr);
      if (cause == PoolCause::limit) finding.advice = about_holders;
    } else {
      explain_cause(finding, failure, cause, row != nullptr);
    }
    if (cause != PoolCause::parameter && cause != PoolCause::adapter)
      explain_demand(finding, failure);
    conclusion.quote_log(finding);
  }

  void describe_allocation(Finding& finding, const PoolFailure& failure, PoolCause cause) const {
    const Allocation& made = *failure.allocation;
    const std::string function = model_.recording.symbol(made.function).name;
    finding.born = finding.begin;
    finding.spans.clear();
    finding.signature = fmt::format("{} {} {}", made.of_pool ? function : made.owner.name,
                                    made.device.name, static_cast<int>(cause));
    finding.recovered = failure.session && failure.session->last_live > failure.scene.time;
    finding.facts.update({{"function", function},
                          {"device", made.device.name},
                          {"live_mrs", made.device.mrs},
                          {"live_mrs_exact", made.counted},
                          {"max_mr", made.request.max_mr},
                          {"max_num_sg", made.request.max_num_sg}});
    if (made.of_pool) finding.facts["failed_at"] = made.failed_at;
    if (const QpPtr& qp = failure.scene.qp; !qp) {
      finding.facts["owner"] = made.owner.name;
      finding.links.push_back(consumer_link(made.owner));
      finding.links.push_back(device_link(made.device.name));
    } else if (qp->channel) {
      finding.facts["side"] = qp->channel->target ? "target" : "host";
    }
    finding.say(fmt::format("In {}, allocating an MR of {} returned {}.", function,
                            counted(made.request.max_num_sg, "page"), errno_text(failure.error)));
  }

  static void explain_holders(Finding& finding, const Allocation& made) {
    std::vector<std::pair<Owner, uint64_t>> holders(made.device.mrs_by_owner.begin(),
                                                    made.device.mrs_by_owner.end());
    std::stable_sort(holders.begin(), holders.end(),
                     [](const auto& a, const auto& b) { return a.second > b.second; });
    holders.resize(std::min<size_t>(holders.size(), 8));
    finding.say(fmt::format("{} had {}{} live; its limit is {}.{}", made.device.name,
                            made.counted ? "" : "at least ", counted(made.device.mrs, "MR"),
                            grouped(made.request.max_mr), holders.empty() ? "" : " Held by:"));
    Value& listed = finding.facts["holders"] = Value::array();
    for (const auto& [owner, mrs] : holders) {
      listed.push_back({{"owner", owner.name}, {"pid", owner.pid}, {"mrs", mrs}});
      finding.details.push_back(
          {Detail::Style::frame, fmt::format("{:>9}  {}", grouped(mrs), owner_text(owner))});
    }
    if (!holders.empty() && holders.front().first.pid != 0) {
      finding.advice =
          fmt::format("end {}, which holds the most MRs", owner_text(holders.front().first));
    }
  }

  static void explain_row(Finding& finding, const ResourceRow& row, const Driver* driver) {
    const event::DriverResource& values = row.values;
    finding.facts["driver_resource"] = {{"row", row.name},
                                        {"total", values.total},
                                        {"current", values.current},
                                        {"max", values.max},
                                        {"fail", values.fail}};

    finding.say(fmt::format(
        "In the driver's own table, Fail rose for {}: total {}, current {}, max {}, fail {}.{}",
        row.name, grouped(values.total), grouped(values.current), grouped(values.max),
        grouped(values.fail),
        driver != nullptr && driver->resource_remark != nullptr
            ? driver->resource_remark(row.name, values.total)
            : ""));
  }

  static void explain_logged_cause(Finding& finding, const PoolFailure& failure, PoolCause cause) {
    if (cause == PoolCause::parameter) {
      finding.advice = "a driver that supports this kind of MR; fewer queues will not help.";
      return finding.blame("a refused parameter: the device does not support this kind of MR.",
                           false);
    }
    // The same request was granted for the channels before.
    if (failure.channel > 1 || failure.error == kernel::kEnomem)
      return finding.blame("the device ran out of MRs, or of the memory for them.", false);
    finding.say("The log does not tell whether a limit, memory or a parameter is to blame.");
  }

  static void explain_cause(Finding& finding, const PoolFailure& failure, PoolCause cause,
                            bool from_table) {
    if (cause == PoolCause::adapter) {
      finding.advice = "look at the adapter's health, and at what its driver has logged.";
      return finding.blame("the adapter has failed or does not answer: no limit gives this error.",
                           false);
    }
    if (!failure.allocation) return explain_logged_cause(finding, failure, cause);
    const event::AllocMr& request = failure.allocation->request;
    const Device& device = failure.allocation->device;
    const bool at_limit = device.mrs + device.kernel_pds >= request.max_mr;
    switch (cause) {
      case PoolCause::limit:
        if (from_table) return finding.blame("a limit: the adapter ran out of that resource.");
        if (!at_limit) {
          return finding.blame(
              "a limit that the device does not advertise: it took the same request before.",
              false);
        }
        return finding.blame(device.mrs >= request.max_mr
                                 ? "a limit: the device has no MR left."
                                 : "a limit: the device has no MR left. Each PD of the kernel "
                                   "holds one that is not listed.");
      case PoolCause::memory:
        return finding.blame(
            "memory, the host's or the adapter's: the device is below its advertised limit.",
            false);
      case PoolCause::parameter:
        finding.advice =
            "a smaller transfer size, or a driver that supports this kind of MR; fewer queues will "
            "not help";
        if (request.max_num_sg > request.max_pages) {
          return finding.blame(
              fmt::format("a refused parameter: the device maps at most {} in an MR.",
                          counted(request.max_pages, "page")));
        }
        return finding.blame(
            fmt::format("a refused parameter (type {}, {}): the device is below its limit, and "
                        "the very first MR failed.",
                        name_of(Meaning::mr_type, request.mr_type),
                        counted(request.max_num_sg, "page")),
            failure.error == kernel::kEopnotsupp);
      case PoolCause::adapter:
      case PoolCause::unknown:
        return finding.say(
            "The trace does not tell whether a limit, memory or a parameter is to blame.");
    }
  }

  // Channels are set up in turn, both ends of each before the next: all earlier ones did fit.
  static void explain_demand(Finding& finding, const PoolFailure& failure) {
    const Remedies remedies = failure.protocol != nullptr ? failure.protocol->remedies : Remedies{};
    const std::string shallower = with_flag("shallower ones", remedies.shallower_channels);
    std::string smaller =
        fmt::format("{} or {}", with_flag("fewer queues", remedies.fewer_channels), shallower);
    const std::optional<uint64_t> fit =
        failure.channel ? std::optional(std::max<uint64_t>(*failure.channel, 1) - 1) : std::nullopt;
    if (!failure.size) {
      smaller = "fewer channels, or fewer commands at once";
    } else if (failure.channel == 0) {
      finding.say(fmt::format("Demand: the admin queue alone needs {}, so no I/O queue would fit.",
                              counted(*failure.size, "MR")));
      smaller = failure.allocation ? "free some MRs on " + failure.allocation->device.name
                                   : "free some MRs; `rdma resource show` counts them";
    } else if (failure.channel || failure.channels_wanted != 0) {
      show_demand(finding, failure, fit);
      if (fit == 0) smaller = with_flag("shallower queues", remedies.smallest_session);
      if (fit > 0) {
        const std::string flag = remedies.fewer_channels.empty()
                                     ? ""
                                     : fmt::format("{} {}", remedies.fewer_channels, *fit);
        smaller = fmt::format("at most {}, or {}", with_flag(counted(*fit, "I/O queue"), flag),
                              shallower);
      }
    } else {
      finding.say(fmt::format("Demand: {} for each queue.", counted(*failure.size, "MR")));
    }
    if (failure.size && fit) finding.facts["queues_that_fit"] = *fit;
    finding.advice += (finding.advice.empty() ? "" : "; or ") + smaller + ".";
  }

  static void show_demand(Finding& finding, const PoolFailure& failure,
                          std::optional<uint64_t> fit) {
    const uint64_t queues = std::max(failure.channels_wanted, failure.channel.value_or(0));
    const uint64_t total = queues * (*failure.size + failure.other_side);
    const unsigned sides = failure.other_side == 0 ? 1 : 2;
    finding.facts["demand"] = {
        {"queues", queues}, {"depth", *failure.size}, {"sides", sides}, {"mrs", total}};
    const std::string per_queue =
        sides == 1 || failure.other_side == *failure.size
            ? fmt::format("{} MRs x {}", *failure.size, counted(sides, "side"))
            : fmt::format("({} + {}) MRs for the two sides", *failure.size, failure.other_side);
    finding.say(fmt::format("Demand: {}{} x {} = {}{}.",
                            failure.channels_wanted == 0 ? "at least " : "",
                            counted(queues, "I/O queue"), per_queue, counted(total, "MR"),
                            fit ? fmt::format("; {} would fit", counted(*fit, "queue")) : ""));
  }

  Model& model_;
  Incidents<PoolFailure> failures_;
  std::deque<ResourceRow> rows_;
};

}  // namespace

RT_DEFINE_CHECK(mr_pool_failure, MrPoolFailure)

}  // namespace rdmatrace
