// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <unordered_map>

#include "analyzers/model/sessions.h"

namespace rdmatrace {

// Who made an object, and who destroyed it. It holds on to nothing else of the model.
struct Life {
  struct Deed {
    Time time{};
    uint32_t thread = 0;
    uint32_t function = 0;  // the outermost traced call; 0 if there was none
  };

  std::string_view noun;
  Address address = 0;
  Address container = 0;  // the protocol's queue, for a QP
  std::string name = {};  // "QP 17", where it has one
  std::string whose = {};
  std::optional<Deed> birth = {};  // nothing if it is older than the recording
  std::optional<Deed> death = {};
};

// The objects that a splat's addresses may belong to: the living, and those that died last.
class Lives {
 public:
  Lives(Feed& feed, Objects& objects, Sessions& sessions);

  // Those whose address is wanted, by that. Of several at one address, only the latest.
  std::map<Address, Life> find(const std::function<bool(Address)>& is_wanted) const;

 private:
  // Made only for the few that are asked for, since MRs die by the million.
  struct Grave {
    Life life;
    DevicePtr device = {};
    ChannelPtr channel = {};
    uint32_t number = 0;
  };
  // MRs that died in a row and had one owner, as those of a pool do.
  struct Plot {
    struct Dead {
      Address address;
      uint32_t rkey;
      std::optional<Life::Deed> birth;
      Life::Deed death;
    };
    Grave first;
    std::vector<Dead> mrs = {};
  };
  struct Id {
    Life life;
    std::weak_ptr<Connection> connection = {};
  };

  Life::Deed deed() const;
  static Grave grave_of(std::string_view noun, const Resource& object);
  static Grave grave_of(const Qp& qp);
  static Grave grave_of(const Mr& mr);
  static Life described(const Grave& grave);
  void bury(Grave grave);
  void bury(const Mr& mr);
  void note_id(const event::CmId& e);
  void note_connection(const Call& call);
  void end_id(Address address, const ConnectionPtr& connection);

  Feed& feed_;
  const Objects& objects_;
  std::unordered_map<Address, Id> ids_;
  std::map<Address, Life> sessions_;
  // Apart, or one pool would push out all else.
  std::deque<Grave> dead_;
  std::deque<Plot> plots_;
  size_t dead_mrs_ = 0;
};

}  // namespace rdmatrace
