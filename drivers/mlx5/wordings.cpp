// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <array>
#include <map>

#include "base/strings.h"
#include "base/text.h"
#include "drivers/mlx5/mlx5.h"

namespace rdmatrace::mlx5 {
namespace {

using Kind = Message::Kind;

// clang-format off
#define CORE "mlx5_core {adapter:w}: {:w}:(pid {thread:d}): "
#define IB "infiniband {device:w}: {:w}:(pid {:d}): "
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::completion, IB "WC error: {status:d}, Message: {}", Wording::rdma, "dumps=1"},  // not 5.10
    {Kind::dump_head, IB "dump error cqe", Wording::rdma, "dumps=1"},  // 5.10
    {Kind::dump_row, "cqe_dump: 00000030: {bytes}", Wording::rdma},
    {Kind::dump_row, "00000030: {bytes}", Wording::vague},
    {Kind::cq_full, "mlx5_core {device:w}: {:w}:(pid {:d}): CQ error on CQN {cq:d}, syndrome 0x1$", Wording::rdma},
    {Kind::qp_event, "{device:w}/{:d}: QP {qp:d} error: {why} (0x{:w} 0x{:w} 0x{:w})", Wording::rdma},  // 6.12, 7.2

    {Kind::firmware_refused, CORE "{}({opcode:d}) op_mod({:d}) failed, status {}({status:d}), syndrome ({syndrome:d}){}", Wording::rdma},
    {Kind::firmware_silent, CORE "{}({opcode:d}) timeout. Will cause a leak of a command resource", Wording::rdma},
    {Kind::firmware_silent, CORE "{}({opcode:d}) canceled on out of queue timeout", Wording::rdma},
    {Kind::firmware_silent, CORE "{}({opcode:d}) timeout while waiting for command semaphore", Wording::rdma},  // 6.12, 7.2
    {Kind::adapter_died, CORE "Fatal error 1 detected", Wording::rdma, "why=it no longer answers on the PCI bus"},
    {Kind::adapter_died, CORE "Fatal error 2 detected", Wording::rdma, "why=its PCI channel is offline"},
    {Kind::adapter_died, CORE "Fatal error 3 detected", Wording::rdma, "why=it was disabled"},
    {Kind::adapter_died, CORE "Fatal error 4 detected", Wording::rdma, "why=it was reset"},
    {Kind::adapter_died, CORE "Fatal error {:d} detected", Wording::rdma, "why=its firmware reported an error and asked for a reset"},
    {Kind::adapter_died, CORE "device's health compromised - reached miss count", Wording::rdma, "why=its firmware's heartbeat has stopped"},
    {Kind::adapter_note, CORE "synd {:d}: {note}", Wording::rdma},
    {Kind::adapter_note, CORE "PCI slot is unavailable", Wording::rdma, "note=the PCI slot is unavailable"},
    {Kind::dump_row, "mlx5_core {:w}: print_health_info:{}", Wording::rdma},  // registers, which would crowd out the evidence
    {Kind::adapter_recovered, CORE "health recovery succeeded", Wording::rdma},
    {Kind::link_down, "mlx5_core {adapter:w} {link:w}: Link down", Wording::rdma},
    {Kind::link_up, "mlx5_core {adapter:w} {link:w}: Link up", Wording::rdma},
});
#undef CORE
#undef IB
// clang-format on

}  // namespace

WordingTable wordings() { return {kWordings, "mlx5"}; }

// The row has the last 16 bytes of an error CQE.
void read_dump(const Message& row, Message& head) {
  static const std::map<unsigned, unsigned> statuses{{0x01, kernel::kLocalLength},
                                                     {0x02, kernel::kLocalQpOperation},
                                                     {0x04, kernel::kLocalProtection},
                                                     {0x05, kernel::kFlush},
                                                     {0x06, kernel::kBindError},
                                                     {0x10, 7},
                                                     {0x11, 8},
                                                     {0x12, kernel::kRemoteInvalidRequest},
                                                     {0x13, kernel::kRemoteAccess},
                                                     {0x14, kernel::kRemoteOperation},
                                                     {0x15, kernel::kRetriesExceeded},
                                                     {0x16, kernel::kRnrRetriesExceeded},
                                                     {0x22, 16}};
  static const std::map<unsigned, std::string_view> opcodes{
      {0x01, "SEND_WITH_INV"},
      {0x08, "RDMA_WRITE"},
      {0x09, "RDMA_WRITE_WITH_IMM"},
      {0x0a, "SEND"},
      {0x0b, "SEND_WITH_IMM"},
      {0x10, "RDMA_READ"},
      {0x11, "ATOMIC_CMP_AND_SWP"},
      {0x12, "ATOMIC_FETCH_AND_ADD"},
      {0x25, "a key's registration or invalidation"}};
  constexpr unsigned kRequester = 0xd;
  constexpr unsigned kResponder = 0xe;

  const std::string text = row.value("bytes");
  std::vector<unsigned> bytes;
  for (const std::string_view word : split(text, " ")) {
    if (const auto byte = parse_number<uint8_t>(word, 16)) bytes.push_back(*byte);
  }
  if (bytes.size() != 16 || !statuses.contains(bytes[7])) return;
  const unsigned side = bytes[15] >> 4;
  if (side != kRequester && side != kResponder) return;

  head.kind = Kind::completion;
  head.own_sense().values["status"] = std::to_string(statuses.at(bytes[7]));
  head.own_sense().values["vendor_err"] = hex(bytes[6]);
  head.own_sense().values["qp"] = std::to_string(bytes[9] << 16 | bytes[10] << 8 | bytes[11]);
  if (side == kResponder) {
    head.own_sense().values["opcode"] = "RECV";
  } else if (opcodes.contains(bytes[8])) {
    head.own_sense().values["opcode"] = opcodes.at(bytes[8]);
  }
}

}  // namespace rdmatrace::mlx5
