// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Packets were lost on the way, or never fit through.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/network/loss.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

class NetworkLoss : public Check {
 public:
  explicit NetworkLoss(Model& model)
      : episodes_(model,
                  [](Conclusion& conclusion, const Seen& seen) {
                    explain_loss(conclusion, loss_of(conclusion, *seen.episode));
                  }),
        unsent_(model, explain_unsent) {
    model.resends.began.listen([this](const LossEpisodePtr& episode) { episodes_.add({episode}); });
    model.feed.on<event::Completion>([this, &model](const event::Completion& e) {
      const QpPtr qp = e.status == kernel::kLocalQpOperation && e.side == RT_SIDE_SEND
                           ? model.objects.qp(e.qp)
                           : nullptr;
      if (qp && qp->life->first_error->header.time == e.header.time && crosses_network(*qp) &&
          shows_network_as_own_fault(qp->device) && e.opcode != kernel::kRegMr &&
          e.opcode != kernel::kLocalInv)
        unsent_.add({scene_at(time_of(e), qp), e.opcode == kernel::kRead ? 0 : e.length,
                     model.routes.interface_mtu(qp->device),
                     model.routes.interface_mtu(peer_device_of(*qp))});
    });
    // An older driver fails no request, and tries the packet again without end.
    model.feed.on<QueueContents>([this, &model](const QueueContents& e) {
      const QpPtr qp = e.sq_unsent == 0 ? nullptr : model.objects.qp(e.qp);
      const uint32_t mtu = qp ? model.routes.interface_mtu(qp->device) : 0;
      if (mtu != 0 && mtu < qp->life->route.mtu && crosses_network(*qp) && !end_of_service(*qp))
        unsent_.add({scene_at(time_of(e), qp), qp->life->route.mtu, mtu, 0});
    });
  }

  void conclude(Conclusion& conclusion) const override {
    const Model& model = conclusion.model();
    conclusion.needs({Hook::object_add});
    std::map<DevicePtr, Routes::Use> unprobed = model.routes.uses();
    std::erase_if(unprobed, [&](const auto& use) { return shows_resends(conclusion, *use.first); });
    std::set<std::string> unseen;
    for (const auto& [device, use] : unprobed) {
      if (!model.counters.are_known(*device)) unseen.insert(device->name);
    }
    if (!unseen.empty())
      conclusion.cannot_tell(fmt::format("the resends of {} were not seen", *unseen.begin()));
    episodes_.conclude(conclusion);
    for (const Loss& loss : losses_by_counters(conclusion, unprobed)) {
      if (!is_told_by_probes(model, loss)) explain_loss(conclusion, loss);
    }
    unsent_.conclude(conclusion);
  }

 private:
  struct Seen {
    LossEpisodePtr episode;
  };
  // A request that failed, maybe since its packet could not leave.
  struct Unsent {
    Scene scene;
    uint32_t length;
    uint32_t own_mtu;  // of the interfaces; 0 if unknown
    uint32_t peer_mtu;
  };

  static bool shows_resends(const Conclusion& conclusion, const Device& device) {
    const Supply* supply = supply_of(device, Evidence::resends);
    if (supply == nullptr) return false;
    Coverage coverage(conclusion.model(), conclusion.options());
    coverage.needs({supply->hooks[0]});
    return coverage.doubt().empty();
  }

  // A probe that was skipped now and then has still seen the rest.
  static bool is_told_by_probes(const Model& model, const Loss& loss) {
    const auto& episodes = model.resends.episodes();
    return std::any_of(episodes.begin(), episodes.end(), [&](const auto& episode) {
      return episode->begin <= loss.last && episode->last >= loss.begin - 2s &&
             (episode->ends[0].device == loss.ends[0].device ||
              episode->ends[1].device == loss.ends[0].device);
    });
  }

  static void explain_unsent(Conclusion& conclusion, const Unsent& unsent) {
    constexpr uint32_t kLargestPayload = 4096;
    const Scene& scene = unsent.scene;
    const Qp& qp = *scene.qp;
    if (conclusion.model().counters.sum(qp.device, Counted::send_failed, scene.time,
                                        scene.time + 1s) == 0)
      return;
    // The end that connects picks the path MTU by its own interface.
    const uint32_t mtu = scene.life->route.mtu != 0          ? scene.life->route.mtu
                         : unsent.peer_mtu > kLargestPayload ? kLargestPayload
                                                             : 0;
    const uint32_t bytes = std::min(unsent.length, mtu) + kRoceHeaders;
    const bool own = unsent.own_mtu != 0 && unsent.own_mtu < bytes;
    const bool mismatch = own || (unsent.peer_mtu != 0 && unsent.peer_mtu < bytes);
    const std::string ping = "`" + ping_command(local_address(qp), remote_address(qp), bytes) + "`";
    Finding& finding =
        conclusion.add(fmt::format("a packet of {} {}", qp_text(qp),
                                   mismatch ? "is too large for the way" : "could not be sent"),
                       scene);
    finding.depth = mismatch ? Depth::link : Depth::loss;
    finding.by_network = Finding::ByNetwork::outage;
    finding.stands_in = true;
    finding.reach = 1min;
    std::erase_if(finding.links, [](const Link& link) { return link.to == Link::To::port; });
    finding.facts["sort"] = mismatch ? "mtu-mismatch" : "not-sent";
    finding.signature = finding.facts["sort"].text() + " " + qp.device->name;
    if (mtu != 0) finding.facts["path_mtu"] = mtu;
    finding.say(
        fmt::format("The network stack refused a packet of about {}.", counted(bytes, "byte")));
    if (mismatch) {
      blame_mtus(finding,
                 fmt::format("the path MTU is {}, but {} interface", grouped(mtu),
                             own ? qp.device->name + "'s" : "the peer's"),
                 own ? unsent.own_mtu : unsent.peer_mtu, ping);
    } else {
      finding.blame(
          "a router has reported a smaller MTU, or this machine's firewall or queue dropped it.",
          false);
      finding.advice = ping + "; `tc -s qdisc` counts this machine's drops.";
    }
    conclusion.quote_log(finding);
  }

  Incidents<Seen> episodes_;
  Incidents<Unsent> unsent_;
};

}  // namespace

RT_DEFINE_CHECK(network_loss, NetworkLoss)

}  // namespace rdmatrace
