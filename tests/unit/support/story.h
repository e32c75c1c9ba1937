// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Made-up events, for what no guest can stage. They come in the order in which bpf/ sends them.
#pragma once

#include <map>

#include "protocols/nvme/nvme.h"
#include "rdma/constants.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {

constexpr Address kFirstDevice = 0xd000;
constexpr std::string_view kAdapter = "0000:03:00.0";

struct QpTraits {
  std::string owner;  // a module, or with a pid a command
  uint32_t pid = 0;
  Address device = kFirstDevice;
  uint32_t type = kernel::kRc;
  uint16_t flags = 0;  // RT_EXISTING if it is older than the recording
};

// One end of a connection. Give `qp` if it is on this machine, and else `qp_num`.
struct CmEnd {
  std::string ip;
  uint16_t port = 0;
  Address qp = 0;
  uint32_t qp_num = 0;
};

struct Work {
  rt_side side = RT_SIDE_SEND;
  uint8_t opcode = 2;  // SEND
  uint32_t length = 64;
  uint32_t key = 0;
  uint64_t wr_id = 1;
};

struct NvmeHost {
  Address ctrl;
  std::vector<Address> qps;  // by queue id; the first is the admin queue's
};

// The events of a made-up machine, told one after the other, a microsecond apart.
class Story {
 public:
  static constexpr Address kDevice = kFirstDevice;
  static constexpr uint32_t kThread = 100;

  // Every probe is armed, but for `missing`.
  explicit Story(uint32_t page_size = 4096, Hook missing = Hook::none);

  const Events& events() const { return events_; }
  void wait(Duration time) { now_ += time; }
  void add(OwnedEvent event);
  // An event of a probe that is neither an entry nor a return.
  void add_from(Hook hook, OwnedEvent event, bool error = false);
  // The function has the name of its hook. `leave` returns from the innermost call.
  void enter(Hook hook, OwnedEvent arguments);
  void enter(Hook hook, Address object = 0);
  void leave(int result = 0);
  void miss_return();

  // As if it had been recorded with --light from its start.
  void make_light();

  void device(const std::string& name, bool is_rxe, uint32_t flags = 0, Address address = kDevice);
  // Makes the device that was last told of one of that driver.
  void use_driver(std::string_view name);
  void mr(Address address, const std::string& owner = "nvme_rdma");
  void log(std::string_view text, uint8_t facility = 0);
  void stack(std::string_view frames, std::string_view state = "D");
  void loss(rt_loss_cause cause, Hook hook);
  Time now() const { return now_; }
  // The recorder's sign that time has passed with nothing to tell.
  void tick() { add(Builder<event::Tick>()); }
  void end() { add(Builder<event::End>()); }

  // ---- QPs: story_qps.cpp ----
  void qp(Address address, uint32_t qp_num, const QpTraits& traits = {});
  // With the attributes that the step requires. A step that the kernel forbids fails with EINVAL.
  void modify_qp(Address qp, kernel::QpState state, uint32_t dest_qp_num = 0);
  // From RESET to RTS, as a process does without a connection manager.
  void bring_up(Address qp, uint32_t dest_qp_num);
  void destroy_qp(Address qp);
  void post(Address qp, int result = 0, const Work& work = {});
  void completion(Address qp, uint32_t status = kernel::kSuccess, const Work& work = {});

  // ---- rdma_cm: story_connections.cpp. Only the ends on this machine are told of. ----
  // The QPs must be in RESET, and end in RTS.
  void connect(const CmEnd& active, const CmEnd& passive);
  // `status` 8 says that nobody listens, so a passive end sees nothing.
  void connect_rejected(const CmEnd& active, const CmEnd& passive, int status = 8);
  void disconnect(const CmEnd& asking, const CmEnd& other);
  // Up to where the request has left.
  void request_connection(const CmEnd& active, const CmEnd& passive);
  // For any other course of events.
  void cm_event(const CmEnd& end, const CmEnd& peer, uint32_t type, int status = 0);
  static Address cm_id_of(Address qp) { return qp + 0xc'0000'0000; }

  // ---- Adapters: story_adapter.cpp. Commands are those of mlx5. ----

  // With the PCI address kAdapter.
  void adapter(const std::string& name, std::string_view driver, Address address = kDevice);
  // `object` is the QP, the CQ, the SRQ or the port.
  void async_event(kernel::AsyncEvent type, uint64_t object = 0, Address device = kDevice);
  void send_command(uint32_t opcode, bool by_process = false);
  void answer(int result = 0, uint32_t status = 0, Duration waited = {});
  // An RDMA WRITE fails with a remote access error.
  void refused_write(Address qp, uint32_t key, uint64_t iova, uint32_t length);
  // The answer to a look-up, of an MR of 4 KiB at 0x1000.
  void key_step(uint32_t key, rt_key_action action, Time at,
                uint32_t access = kernel::kRemoteWrite);

  // ---- The network: story_network.cpp ----
  void setting(std::string_view scope, std::string_view key, std::string_view value);
  void counter(const std::string& device, std::string_view name, uint64_t value);
  // Half a second passes, and then the QP sends its packet at `position` again.
  void resend(Address qp, uint32_t position, uint32_t payload = 64);
  void link(std::string_view interface, bool up, bool carrier);

  // ---- Timed requests: story_traffic.cpp ----
  // That many have just ended, each after that time.
  void requests(Address qp, rt_stage stage, uint32_t count, Duration each);
  // Half a second passes first.
  void end_round();

  // ---- nvme: story_nvme.cpp ----
  // A live controller at 10.0.0.1, whose target is another machine at 10.0.0.2:4420. The QP of
  // queue Q has the number 100 * (instance + 1) + Q, and its peer 1000 more.
  NvmeHost nvme_host(uint32_t instance, uint32_t io_queues, Address device = kDevice);
  void nvme_state(const NvmeHost& host, nvme::State from, nvme::State to);
  // Of a read that still awaits its send's completion and its reply (2), or only the reply (1).
  void nvme_timeout(const NvmeHost& host, uint32_t qid, uint32_t awaited = 1);
  // Makes a QP the queue of a target on this machine.
  void nvmet_queue(Address qp, uint32_t qid);

 private:
  struct KnownQp {
    uint32_t number;
    QpTraits traits;
    kernel::QpState state;
  };

  void close(OwnedEvent event, uint16_t flags);
  template <typename E>
  Builder<E> between(const CmEnd& end, const CmEnd& peer) const;
  void enter_connect_request(const CmEnd& passive, const CmEnd& active);
  void start_qp(const CmEnd& end, const CmEnd& peer);

  Events events_;
  std::vector<rt_header> open_;
  std::map<Address, KnownQp> qps_;
  uint32_t last_call_ = 0;
  Time now_ = 10s;
};

// A story that begins with the device rxe0.
Story on_rxe(uint32_t page_size = 4096, Hook missing = Hook::none);
// And one that begins with mlx5_0.
Story on_mlx5(Hook missing = Hook::none);

}  // namespace rdmatrace::test
