// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An MR pool could not be filled.
#include <algorithm>

#include "analyzers/checks/registry.h"
#include "analyzers/findings/conclusion.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

struct PoolFailure {
  Time time;
  event::AllocMr request;
  int error;
  uint32_t function;  // that fills the pool
  uint32_t failed_at;
  std::optional<uint32_t> size;
  QpPtr qp;
  Device device;  // as it was before the partial pool was freed
  bool counted;
  // The pool of the queue's other end, if that is on the same device.
  uint64_t other_side = 0;
  ControllerPtr controller;
  uint32_t queues_wanted = 0;
};

struct ResourceRow {
  Time time;
  std::string device;
  std::string name;
  event::DriverResource values;
};

enum class PoolCause { limit, memory, parameter, unknown };

// The errno does not tell: rxe's exhaustion is ENOMEM on one kernel and EINVAL on the next.
PoolCause cause_of(const PoolFailure& failure, const ResourceRow* exhausted) {
  const event::AllocMr& request = failure.request;
  const bool full =
      request.max_mr != 0 && failure.device.mrs + failure.device.kernel_pds >= request.max_mr;
  if (exhausted != nullptr || full) return PoolCause::limit;
  if (failure.error == kernel::kEopnotsupp || request.max_num_sg > request.max_pages)
    return PoolCause::parameter;
  if (!failure.counted) return PoolCause::unknown;
  if (failure.error == kernel::kEnomem) return PoolCause::memory;
  // All MRs of a pool are asked for alike, so parameters that were good once are not the cause.
  if (failure.failed_at > 1 || failure.error == kernel::kEnospc) return PoolCause::limit;
  return failure.error == kernel::kEinval ? PoolCause::parameter : PoolCause::unknown;
}

class MrPoolFailure : public Check {
 public:
  explicit MrPoolFailure(Model& model) : model_(model) {
    model.feed.on_return({Hook::alloc_mr, Hook::alloc_mr_integrity}, [this](Call& call) {
      if (call.result != 0 && call.args<event::AllocMr>() != nullptr) note_failure(call);
    });
    model.feed.on<event::DriverResource>([this](const event::DriverResource& e) {
      rows_.add({time_of(e), std::string(text_of(e, e.device)), std::string(text_of(e, e.row)), e});
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::alloc_mr, Hook::mr_pool_init});
    for (const PoolFailure& failure : conclusion.all_of(failures_)) explain(conclusion, failure);
  }

 private:
  void note_failure(Call& call) {
    // SRP fills its pool by itself.
    Call* pool = call.within(Hook::mr_pool_init);
    if (pool == nullptr) pool = call.within(Hook::srp_create_channel);
    if (pool == nullptr) return;
    const Call* rw = call.within(Hook::rw_init_mrs);
    const event::AllocMr& request = *call.args<event::AllocMr>();
    const Device& device = *model_.objects.device(request.device);
    const bool gaps = model_.recording.lost_since(Hook::object_add, {}) ||
                      model_.recording.lost_since(Hook::object_del, {});
    PoolFailure failure{call.end,
                        request,
                        call.result,
                        (rw != nullptr ? rw : pool)->header().function,
                        pool->mrs_made + 1,
                        {},
                        pool->qp,
                        device,
                        device.counted && !gaps};
    if (const auto* args = pool->args<event::MrPool>()) failure.size = args->size;
    if (failure.qp && failure.qp->queue) note_queue(failure);
    failures_.add(std::move(failure));
    model_.watchdog.request({Lookup::Kind::driver_resources, RT_AT_FAILURE});
  }

  void note_queue(PoolFailure& failure) const {
    const Qp& qp = *failure.qp;
    const ConnectionPtr peer = qp.connection ? qp.connection->peer.lock() : nullptr;
    failure.controller = qp.queue->controller;
    if (peer && peer->queue && peer->queue->controller)
      failure.controller = peer->queue->controller;
    if (failure.controller) {
      const event::NvmeCtrl& facts = failure.controller->facts;
      failure.queues_wanted = qp.queue->qid == 0 ? facts.io_queues_wanted : facts.io_queues;
    }
    // The other side's pools are as large as that of its newest queue of the same kind.
    Time newest{};
    for (const auto& [address, other] : model_.objects.qps()) {
      const bool alike = other->queue && other->queue->target != qp.queue->target &&
                         (other->queue->qid == 0) == (qp.queue->qid == 0);
      if (alike && other->device == qp.device && other->born >= newest) {
        newest = other->born;
        failure.other_side = other->pool_size;
      }
    }
  }

  // The row whose count of failures rose between the last reading before and the first after.
  const ResourceRow* exhausted_row(const PoolFailure& failure) const {
    std::map<std::string, uint64_t> before;
    for (const ResourceRow& row : rows_.kept()) {
      if (row.device != failure.device.name) continue;
      if (row.time < failure.time) {
        before[row.name] = row.values.fail;
      } else if (const auto last = before.extract(row.name);
                 last && row.values.fail > last.mapped()) {
        return &row;
      }
    }
    return nullptr;
  }

  void explain(Conclusion& conclusion, const PoolFailure& failure) const {
    const std::string function = model_.recording.symbol(failure.function).name;
    const std::string whose = !failure.qp ? "SRP's MR pool"
                              : failure.qp->queue
                                  ? "the MR pool of " + queue_text(*failure.qp->queue)
                                  : "the MR pool of " + qp_text(*failure.qp);
    const std::string of_size = failure.size ? fmt::format(" of {}", *failure.size) : "";
    Finding& finding =
        conclusion.add(fmt::format("{} failed at MR {}{}", whose, failure.failed_at, of_size),
                       failure.time, failure.time);
    const ResourceRow* row = exhausted_row(failure);
    const PoolCause cause = cause_of(failure, row);
    constexpr std::array kCauses{"limit", "memory", "parameter", "unknown"};
    finding.signature =
        fmt::format("{} {} {}", function, failure.device.name, static_cast<int>(cause));
    finding.recovered = failure.controller && failure.controller->last_live > failure.time;
    finding.facts = {{"function", function},
                     {"device", failure.device.name},
                     {"failed_at", failure.failed_at},
                     {"pool_size", failure.size ? Value(*failure.size) : Value()},
                     {"errno", errno_name(failure.error)},
                     {"cause", kCauses.at(static_cast<size_t>(cause))},
                     {"live_mrs", failure.device.mrs},
                     {"live_mrs_exact", failure.counted},
                     {"max_mr", failure.request.max_mr},
                     {"max_num_sg", failure.request.max_num_sg}};
    if (failure.qp) {
      add_qp_facts(finding.facts, *failure.qp);
      link_to(finding, *failure.qp, *failure.qp->life);
      if (failure.qp->queue) finding.facts["side"] = failure.qp->queue->target ? "target" : "host";
    } else {
      finding.links.push_back(consumer_link({0, "ib_srp"}));
    }
    finding.say(fmt::format("In {}, allocating an MR of {} returned {}.", function,
                            counted(failure.request.max_num_sg, "page"),
                            errno_text(failure.error)));
    explain_holders(finding, failure);
    if (row != nullptr) explain_row(finding, *row);
    explain_cause(finding, failure, cause, row != nullptr);
    if (cause != PoolCause::parameter) explain_demand(finding, failure);
    conclusion.quote_log(finding);
  }

  static void explain_holders(Finding& finding, const PoolFailure& failure) {
    std::vector<std::pair<Owner, uint64_t>> holders(failure.device.mrs_by_owner.begin(),
                                                    failure.device.mrs_by_owner.end());
    std::stable_sort(holders.begin(), holders.end(),
                     [](const auto& a, const auto& b) { return a.second > b.second; });
    holders.resize(std::min<size_t>(holders.size(), 8));
    finding.say(fmt::format("{} had {}{} live; its limit is {}.{}", failure.device.name,
                            failure.counted ? "" : "at least ", counted(failure.device.mrs, "MR"),
                            grouped(failure.request.max_mr), holders.empty() ? "" : " Held by:"));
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

  static void explain_row(Finding& finding, const ResourceRow& row) {
    const event::DriverResource& values = row.values;
    finding.facts["driver_resource"] = {{"row", row.name},
                                        {"total", values.total},
                                        {"current", values.current},
                                        {"max", values.max},
                                        {"fail", values.fail}};
    constexpr uint64_t kTptEntrySize = 32;
    finding.say(fmt::format(
        "In the driver's own table, Fail rose for {}: total {}, current {}, max {}, fail {}.{}",
        row.name, grouped(values.total), grouped(values.current), grouped(values.max),
        grouped(values.fail),
        row.name == "TPTMEM" ? fmt::format(" At {} bytes each, that is room for {}.", kTptEntrySize,
                                           counted(values.total / kTptEntrySize, "MR"))
                             : ""));
  }

  static void explain_cause(Finding& finding, const PoolFailure& failure, PoolCause cause,
                            bool from_table) {
    const event::AllocMr& request = failure.request;
    const bool at_limit = failure.device.mrs + failure.device.kernel_pds >= request.max_mr;
    switch (cause) {
      case PoolCause::limit:
        if (from_table) return finding.blame("a limit: the adapter ran out of that resource.");
        if (!at_limit) {
          return finding.blame(
              "a limit that the device does not advertise: it took the same request before.",
              false);
        }
        return finding.blame(failure.device.mrs >= request.max_mr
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
      case PoolCause::unknown:
        return finding.say(
            "The trace does not tell whether a limit, memory or a parameter is to blame.");
    }
  }

  // Queues are set up in turn, both ends of each before the next: all earlier ones did fit.
  static void explain_demand(Finding& finding, const PoolFailure& failure) {
    if (!failure.qp || !failure.qp->queue || !failure.size) return;
    const uint32_t qid = failure.qp->queue->qid;
    const uint32_t fit = qid == 0 ? 0 : qid - 1;
    finding.facts["queues_that_fit"] = fit;
    if (qid != 0) {
      const uint64_t queues = std::max(failure.queues_wanted, qid);
      const uint64_t total = queues * (*failure.size + failure.other_side);
      const unsigned sides = failure.other_side == 0 ? 1 : 2;
      finding.facts["demand"] = {
          {"queues", queues}, {"depth", *failure.size}, {"sides", sides}, {"mrs", total}};
      const std::string per_queue =
          sides == 1 || failure.other_side == *failure.size
              ? fmt::format("{} MRs x {}", *failure.size, counted(sides, "side"))
              : fmt::format("({} + {}) MRs for the two sides", *failure.size, failure.other_side);
      finding.say(fmt::format(
          "Demand: {}{} x {} = {}; {} would fit.", failure.queues_wanted == 0 ? "at least " : "",
          counted(queues, "I/O queue"), per_queue, counted(total, "MR"), counted(fit, "queue")));
    } else {
      finding.say(fmt::format("Demand: the admin queue alone needs {}, so no I/O queue would fit.",
                              counted(*failure.size, "MR")));
    }
    const std::string smaller =
        fit != 0   ? fmt::format("at most {} (nvme connect -i {}), or shallower ones (-Q)",
                                 counted(fit, "I/O queue"), fit)
        : qid != 0 ? "shallower queues (nvme connect -i 1 -Q 16)"
                   : "free some MRs on " + failure.device.name;
    finding.advice += (finding.advice.empty() ? "" : "; or ") + smaller + ".";
  }

  Model& model_;
  Incidents<PoolFailure> failures_;
  Incidents<ResourceRow> rows_;
};

}  // namespace

RT_DEFINE_CHECK(mr_pool_failure, MrPoolFailure)

}  // namespace rdmatrace
