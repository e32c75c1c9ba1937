// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "rdma/constants.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/traces.h"
#include "traces/events/event.h"

namespace rdmatrace::test {
namespace {

std::string scrubbed_line(std::string_view line, std::string_view host = "lab7.corp.acme") {
  const Events events =
      scrubbed({Builder<event::Environment>().set(&event::Environment::host, host),
                Builder<event::Log>().set(&event::Log::text, line)});
  const auto& log = *events[1].view().as<event::Log>();
  return std::string(text_of(log, log.text));
}

TEST(Scrub, ReplacesInText) {
  const std::vector<std::pair<std::string, std::string>> lines{
      {"10.1.2.3:4420 to 10.1.2.4, 10.1.2.3.", "198.18.0.1:4420 to 198.18.0.2, 198.18.0.1."},
      {"::ffff:10.1.2.3 ip10.1.2.3", "::ffff:198.18.0.1 ip198.18.0.1"},
      {"[2a01:4f8::5]:4420 fe80::5%eth0", "[2001:db8:0:1:200::1]:4420 fe80::200:0:0:1%eth0"},
      {"fe80:0000:0000:0000:9890:cbff:fee3:6bbb:4420 T10:9890CBFFFEE36BBB",
       "fe80:0000:0000:0000:0200:0000:0000:0001:4420 T10:0200000000000001"},
      {"dgid=fe800000000000009890cbfffee36bbb", "dgid=fe800000000000000200000000000001"},
      {"enx525400c0fe12: 52:54:00:c0:fe:12", "enx020000000001: 02:00:00:00:00:01"},
      {"(sda1): 0d1e5a3c-7b1f-4c58-9d52-6a0c3f1e8b21",
       "(sda1): 02000000-0000-0000-0000-000000000001"},
      {"LAB7 lab7_disk lab7.corp.acme x.corp.acme", "machine-1 machine-1_disk machine-1 domain-2"},
      {"from bob@mail.acme.com, /home/carol/img", "from domain-2, /scrubbed/path-1"},
      {"nfs: server filer3 not responding", "nfs: server machine-2 not responding"},
      {"for subsystem vault for NQN iqn.1994-05.com.acme:c0.",
       "for subsystem nqn.2000-01.invalid.scrubbed:1 for NQN nqn.2000-01.invalid.scrubbed:2."},
      {"usb 1-1: SerialNumber: S4EWNX0N", "usb 1-1: SerialNumber: serial-1"},
      {"key DHHC-1:00:abc/def+g=: bad", "key DHHC-1:secret-1: bad"},
      {"RBX: ffff888104912abc 0xffff888104912000 18446612686441622204",
       "RBX: feed000000000abc 0xfeed000000000000 18369338455114123964"},
      {"RIP: 0033:0x7f4757f3e9cd", "RIP: 0033:0xfeed000009cd"},
      {"Object 1: 10 76 94 c0 ff ff ff ff  .v......", "Object 1: (bytes removed)"},
      {"Code: 48 c7 c7 10 76", "Code: (removed)"},
      {"Kernel Offset: 0x1e000000 from 0xffffffff81000000", "Kernel Offset: (removed)"},
  };
  for (const auto& [line, expected] : lines) EXPECT_EQ(scrubbed_line(line), expected);
}

TEST(Scrub, NamesThatOnlyALineHas) {
  for (const char* line :
       {"nvmet: connect request for invalid subsystem secret one!",
        "nvmet: connect by host secret1 for subsystem a/secret2 not allowed",
        "nvmet: could not find controller 1 for subsys secret1 / host secret2",
        "nvmet: creating nvm controller 1 for subsystem a secret for NQN secret with DH-HMAC-CHAP.",
        "nvme nvme0: Connect for subsystem secret1 is not allowed, hostnqn: secret2",
        "nvme nvme0: new ctrl: NQN \"our secret\", addr 127.0.0.1:4420, hostnqn: secret/2",
        "unknown words on nqn.2020-01.com.acme:rack/secret and iqn.2020-01.com.acme:a/secret",
        "nvmet: failed to open file /srv/my secret.img: (-2)", "loop0: backing file /secret.img",
        "dm: /dev/mapper/secret", "mount of 127.0.0.1:/secret failed",
        "filp_open(/a/the secret) failed", "Unable to locate Target IQN: secret in Storage Node",
        "NFS: state manager: check lease failed on NFSv4 server secret with error 13",
        "peer secret.fi, secret.cloud, a.secret.museum and secret.co.za"})
    EXPECT_EQ(scrubbed_line(line).find("secret"), std::string::npos) << scrubbed_line(line);
  EXPECT_EQ(scrubbed_line(
                "WARNING: CPU: 0 PID: 1 at /home/kernel/secret/drivers/a/net/b.c:116 f+0x1/0x2"),
            "WARNING: CPU: 0 PID: 1 at /scrubbed/path-1/drivers/a/net/b.c:116 f+0x1/0x2");
}

TEST(Scrub, KeepsWhatAMaintainerNeeds) {
  for (const char* line :
       {"sd 0:0:0:0: [sda] mlx5_core 0000:3b:00.0: at 12:34:56 on 127.0.0.1, 0.0.0.0 and ::1",
        "RAX: 0000000000000027 RBX: dead000000000122 RCX: 6b6b6b6b6b6b6b6b RDX: fffffffffffffff4",
        "6.13.0-rc1-g1a2b3c4d5e6f teardown.part.0+0xa2/0xd0 rkey 0x1a2b3c4d, 1099511627776 bytes",
        "NQN \"nqn.2014-08.org.nvmexpress.discovery\"", "fa fb fb fb fc fc fc fc 00 00",
        "\"echo 0 > /proc/sys/kernel/hung_task_timeout_secs\"",
        "/dev/nvme0n1 at drivers/a/b.c:1 I/O 3",
        "net.core.somaxconn f.isra.0.cold nvme_core.multipath run.sh a.ko 5.14.0-1.el9.x86_64",
        "CDB: Read(10) 28 00 00 12 34 56 00 00 08 00"}) {
    EXPECT_EQ(scrubbed_line(line), line);
  }
  EXPECT_EQ(scrubbed_line("nvme nvme0: up", "nvme0"), "nvme nvme0: up");
  EXPECT_EQ(scrubbed_line("worker_thread of worker", "worker"), "worker_thread of machine-1");
}

TEST(Scrub, DropsWhatCouldBeAnything) {
  Builder<event::Log> from_process;
  from_process->facility = 3;
  Builder<event::ModifyQp> modify;
  modify->mask = kernel::kAttrState;
  modify->state = kernel::kErr;
  modify->dest_qp_num = 0xc094a0de;
  Builder<event::CmCall> login;
  login->private_length = 16;
  login->private_data[8] = 0x77;
  const Events events =
      scrubbed({Builder<event::Environment>().set(&event::Environment::command,
                                                  "/opt/qa/check -p pw nvme/008"),
                from_process.set(&event::Log::text, "login of carol"), modify, login});
  const auto& environment = *all_of_type<event::Environment>(events).at(0);
  EXPECT_EQ(text_of(environment, environment.command), "check nvme/008 ...");
  const auto& log = *all_of_type<event::Log>(events).at(0);
  EXPECT_EQ(text_of(log, log.text), "(removed)");
  EXPECT_EQ(all_of_type<event::ModifyQp>(events).at(0)->state, kernel::kErr);
  EXPECT_EQ(all_of_type<event::ModifyQp>(events).at(0)->dest_qp_num, 0);
  EXPECT_EQ(all_of_type<event::CmCall>(events).at(0)->private_data[8], 0);
}

}  // namespace
}  // namespace rdmatrace::test
