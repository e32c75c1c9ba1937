// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// SMB over RDMA.
#include "analyzers/model/protocol.h"

namespace rdmatrace::smb {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::pool_failed, "CIFS: VFS: {function:w}:{:d} ib_alloc_mr failed {}", Wording::rdma, "owner=cifs,side=host"},
    {Kind::post_failed, "CIFS: VFS: {:w}:{:d} ib_post_send failed rc={result:d}", Wording::rdma, "owner=cifs,request=send"},
    {Kind::post_failed, "CIFS: VFS: {:w}:{:d} ib_post_recv failed rc={result:d}", Wording::rdma, "owner=cifs,request=receive"},
    {Kind::completion, "ksmbd: smb_direct: read/write error. opcode = {:d}, status = {}({status:d})", Wording::rdma, "owner=ksmbd,side=target,opcode=an RDMA read or write"},
    {Kind::completion, "ksmbd: smb_direct: Send error. status='{} ({status:d})', opcode={:d}", Wording::rdma, "owner=ksmbd,side=target,opcode=SEND"},
    {Kind::completion, "ksmbd: smb_direct: Recv error. status='{} ({status:d})' opcode={:d}", Wording::rdma, "owner=ksmbd,side=target,opcode=RECV"},
});
// clang-format on

constexpr auto kConsumers = std::to_array<Consumer>(
    {{"cifs", "SMB Direct client"}, {"ksmbd", "SMB Direct server"}, {"smbdirect", "SMB Direct"}});

}  // namespace

const Protocol& protocol() {
  static const Protocol self{
      .name = "smb",
      .title = "SMB Direct",
      .consumers = kConsumers,
      .wordings = {kWordings, "smbd|smb_direct"},
      .function_prefixes = "smbd_ smb_direct_ smbdirect_",
      .neighbours = "cifs ksmbd",
      .mailing_list = "linux-cifs@vger.kernel.org",
      .port_tried_first = 5445,  // iWARP's
  };
  return self;
}

}  // namespace rdmatrace::smb
