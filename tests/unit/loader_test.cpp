// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The parts of the loader that need no kernel. tests/vm covers the rest.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <linux/btf.h>
#include <lzma.h>
#include <sys/wait.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "base/child.h"
#include "base/strings.h"
#include "loader/kernel/kernel_types.h"
#include "loader/kernel/modules.h"
#include "loader/kernel/preflight.h"
#include "loader/output/output.h"
#include "loader/probes/accounting.h"
#include "loader/probes/call_pairing.h"
#include "loader/probes/module_trust.h"
#include "loader/sources/kernel_log.h"
#include "loader/sources/merger.h"
#include "loader/sources/settings.h"
#include "tests/unit/support.h"
#include "traces/events/names.h"

namespace rdmatrace::test {
namespace {

std::string chosen(unsigned options, const std::vector<std::string_view>& functions) {
  return choose_symbol({Hook::none, "", "", options, "new old"}, functions).value_or("none");
}

TEST(LoaderSymbols, TheFirstCandidateThatExistsIsChosen) {
  EXPECT_EQ(chosen(0, {"old", "new"}), "new");
  EXPECT_EQ(chosen(0, {"new_thing", "renew", "old"}), "old");
  EXPECT_EQ(chosen(0, {}), "none");
}

TEST(LoaderSymbols, ACloneWillDoOnlyIfItsArgumentsAreTheSameOrUnused) {
  EXPECT_EQ(chosen(0, {"new.isra.0", "new.part.0", "new.constprop.0"}), "none");
  EXPECT_EQ(chosen(0, {"new.llvm.123"}), "new.llvm.123");
  EXPECT_EQ(chosen(RT_ANY_CLONE, {"new.isra.0"}), "new.isra.0");
  EXPECT_EQ(chosen(RT_ANY_CLONE, {"new.part.0", "new"}), "new");
  EXPECT_EQ(chosen(RT_ANY_CLONE, {"new.cold", "new.isra.0.cold"}), "none");
}

TEST(LoaderSymbols, KallsymsGivesEachModuleItsFunctions) {
  const KernelSymbols symbols(
      "ffffffff81000000 T do_init_module\n"
      "ffffffff81000100 D some_data\n"
      "ffffffffc0000000 t __pfx_rxe_cq_post\t[rdma_rxe]\n"
      "ffffffffc0000010 t $x\t[rdma_rxe]\n"
      "ffffffffc0000010 t rxe_cq_post\t[rdma_rxe]\n"
      "nonsense\n"
      "ffffffffc0100000 T ib_drain_qp\t[ib_core]");
  using Names = std::vector<std::string_view>;
  EXPECT_EQ(symbols.functions_of("vmlinux"), Names{"do_init_module"});
  EXPECT_EQ(symbols.functions_of("rdma_rxe"), Names{"rxe_cq_post"});
  EXPECT_EQ(symbols.functions_of("ib_core"), Names{"ib_drain_qp"});
  EXPECT_EQ(symbols.functions_of("siw"), Names{});
  EXPECT_TRUE(symbols.function_at(0xffffffffc0000010) ==
              KernelFunction({"rdma_rxe", "rxe_cq_post"}));
  EXPECT_FALSE(symbols.function_at(0xffffffff81000100));
}

std::string write_module(const Folder& root, const std::string& name) {
  const std::string plain = read_file(STAND_IN_MODULE).value();
  std::string packed(2 * plain.size(), '\0');
  size_t size = 0;
  if (name.ends_with(".zst")) {
    size = ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1);
  } else if (name.ends_with(".xz")) {
    EXPECT_EQ(lzma_easy_buffer_encode(
                  0, LZMA_CHECK_CRC32, nullptr, reinterpret_cast<const uint8_t*>(plain.data()),
                  plain.size(), reinterpret_cast<uint8_t*>(packed.data()), &size, packed.size()),
              LZMA_OK);
  } else if (name.ends_with(".gz")) {
    gzFile file = gzopen(root.write(name, "").c_str(), "wb");
    gzwrite(file, plain.data(), plain.size());
    gzclose(file);
    return root.path() / name;
  }
  return root.write(name, size == 0 ? plain : packed.substr(0, size));
}

TEST(LoaderModules, AModuleOnDiskIsReadInAnyCompression) {
  for (const std::string suffix : {".ko", ".ko.xz", ".ko.zst", ".ko.gz"}) {
    SCOPED_TRACE(suffix);
    const Folder root;
    root.write("lib/modules/1.0/modules.dep", "kernel/nvme-rdma" + suffix + ": kernel/other.ko\n");
    write_module(root, "lib/modules/1.0/kernel/nvme-rdma" + suffix);
    const auto [place, build] = Modules(root.path(), "1.0").find("nvme_rdma");
    EXPECT_EQ(place, Modules::Place::on_disk);
    EXPECT_EQ(build.build_id, "0123456789abcdef");
    EXPECT_TRUE(build.btf.starts_with("its BTF"));
    const auto& names = build.functions;
    EXPECT_EQ(std::count(names.begin(), names.end(), "stand_in_function"), 1);
    EXPECT_EQ(std::count(names.begin(), names.end(), "stand_in_variable"), 0);
    EXPECT_EQ(std::count(names.begin(), names.end(), "stand_in_import"), 0);
  }
}

TEST(LoaderModules, ADamagedFileIsNoModule) {
  const Folder root;
  for (const char* name : {"m.ko.xz", "m.ko.zst"}) {
    const std::string path = write_module(root, name);
    std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
    EXPECT_FALSE(read_module_file(path)) << name;
  }
  for (const char* name : {"m.ko", "m.ko.xz", "m.ko.zst", "m.ko.gz"}) {
    EXPECT_FALSE(read_module_file(root.write(name, "not a module"))) << name;
  }
}

TEST(LoaderModules, LoadedBuiltInAndAbsentAreToldApart) {
  const Folder root;
  root.write("proc/kallsyms", "01 T ib_drain_qp\n02 t rxe_cq_post\t[rdma_rxe]\n");
  root.write("sys/module/rdma_rxe/initstate", "live\n");
  root.write("sys/module/rdma_rxe/notes/.note.gnu.build-id", std::string(16, '\0') + "\x0a\xff");
  root.write("sys/kernel/btf/rdma_rxe", "types");
  Modules modules(root.path(), "1.0");
  const auto [place, build] = modules.find("rdma_rxe");
  EXPECT_EQ(place, Modules::Place::loaded);
  EXPECT_EQ(build.functions, Strings{"rxe_cq_post"});
  EXPECT_EQ(build.btf, "types");
  EXPECT_EQ(build.build_id, "0aff");
  EXPECT_EQ(modules.find("ib_core").place, Modules::Place::built_in);
  EXPECT_EQ(modules.find("nvme_rdma").place, Modules::Place::absent);

  root.write("sys/module/rdma_rxe/initstate", "going\n");
  EXPECT_EQ(modules.find("rdma_rxe").place, Modules::Place::absent);

  root.write("proc/kallsyms", "03 t nvme_rdma_timeout\t[nvme_rdma]\n");
  root.write("sys/module/nvme_rdma/initstate", "live\n");
  EXPECT_EQ(modules.find("nvme_rdma").place, Modules::Place::loaded);
}

TEST(LoaderModules, AnAddressIsNamedFromTheFileOnlyIfThatIsTheLoadedBuild) {
  const Folder root;
  root.write("lib/modules/1.0/modules.dep", "m.ko:\n");
  const ModuleBuild build = read_module_file(write_module(root, "lib/modules/1.0/m.ko")).value();
  const auto function = std::find_if(build.in_text.begin(), build.in_text.end(), [&](auto entry) {
    return build.functions[entry.second] == "stand_in_function";
  });
  ASSERT_NE(function, build.in_text.end());
  const Address address = 0xffffffffc0000000 + function->first;
  root.write("proc/modules", "earlier 1 0 - Live\nm 1 0 - Live\n");
  root.write("sys/module/earlier/sections/.text", "0xffffffffb0000000\n");
  root.write("sys/module/m/sections/.text", "0xffffffffc0000000\n");
  root.write("proc/kallsyms", fmt::format("{:x} t rebuilt\t[m]\n", address));
  const auto name_with = [&](const std::string& build_id) {
    root.write("sys/module/m/notes/.note.gnu.build-id", std::string(16, '\0') + build_id);
    return Modules(root.path(), "1.0").function_at(address).value().name;
  };
  EXPECT_EQ(name_with("\x01\x23\x45\x67\x89\xab\xcd\xef"), "stand_in_function");
  EXPECT_EQ(name_with("\x02"), "rebuilt");
}

// Writes BTF of structs that have one member each.
class TypeList {
 public:
  explicit TypeList(const TypeList* base = nullptr)
      : strings_(base == nullptr ? 1 : 0, '\0'),
        inherited_(base == nullptr ? 0 : base->strings_.size()) {}

  TypeList& add(const std::string& name, uint32_t size, const std::string& member = "",
                uint32_t member_type = 0) {
    const uint32_t members = member.empty() ? 0 : 1;
    words_.insert(words_.end(), {text(name), BTF_KIND_STRUCT << 24 | members, size});
    if (members != 0) words_.insert(words_.end(), {text(member), member_type, 0});
    return *this;
  }

  std::string bytes() const {
    const uint32_t length = words_.size() * sizeof(uint32_t);
    const btf_header header{BTF_MAGIC, BTF_VERSION, 0,      sizeof(btf_header),
                            0,         length,      length, static_cast<uint32_t>(strings_.size())};
    return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) +
           std::string(reinterpret_cast<const char*>(words_.data()), length) + strings_;
  }

 private:
  uint32_t text(const std::string& name) {
    strings_ += name + '\0';
    return inherited_ + strings_.size() - name.size() - 1;
  }

  std::vector<uint32_t> words_;
  std::string strings_;
  size_t inherited_;
};

class LoaderTypes : public testing::Test {
 protected:
  LoaderTypes() {
    kernel_.add("unused", 1).add("lock", 4, "owner", 0).add("ib_qp", 8, "core_field", 2);
    root_.write("sys/kernel/btf/vmlinux", kernel_.bytes());
    module_.build_id = "aa";
  }

  std::string excerpt(KernelTypes& types) { return types.excerpt("ib_core", module_, {"ib_qp"}); }

  Folder root_;
  TypeList kernel_;
  ModuleBuild module_;
  const std::string own_ = TypeList().add("ib_qp", 16, "own", 2).add("lock", 4, "owner").bytes();
};

TEST_F(LoaderTypes, AnExcerptHasTheModulesOwnTypeWithWhatThatEmbeds) {
  KernelTypes types(root_.path(), "");
  EXPECT_FALSE(types.describes("ib_core", module_));
  EXPECT_EQ(excerpt(types),
            TypeList().add("ib_qp", 8, "core_field", 2).add("lock", 4, "owner").bytes());
  module_.btf = TypeList(&kernel_).add("ib_qp", 16, "own", 2).bytes();
  EXPECT_TRUE(types.describes("ib_core", module_));
  EXPECT_EQ(excerpt(types), own_);
}

TEST_F(LoaderTypes, AModuleBuiltOutOfTreeFindsItsBaseInTheKernelByName) {
  KernelTypes types(root_.path(), "");
  const TypeList base = TypeList().add("lock", 4);
  module_.btf_base = base.bytes();
  module_.btf = TypeList(&base).add("ib_qp", 16, "own", 1).bytes();
  EXPECT_EQ(excerpt(types), own_);
}

TEST_F(LoaderTypes, AVendorsCoreIsNotReadWithTheKernelsTypes) {
  KernelTypes types(root_.path(), "");
  module_.out_of_tree = true;
  EXPECT_EQ(excerpt(types), TypeList().bytes());
}

TEST_F(LoaderTypes, ExternalTypesServeOnlyTheBuildThatWasThereFirst) {
  const std::string file = root_.write("types/ib_core", own_);
  for (const Path& path : {Path(file), Path(file).parent_path()}) {
    KernelTypes types(root_.path(), path);
    module_.build_id = "aa";
    EXPECT_EQ(excerpt(types), own_);
    module_.build_id = "bb";
    EXPECT_FALSE(types.describes("ib_core", module_));
    EXPECT_NE(excerpt(types), own_);
  }
}

TEST_F(LoaderTypes, DamagedBtfIsRefused) {
  KernelTypes types(root_.path(), "");
  const std::string whole = TypeList(&kernel_).add("ib_qp", 16, "own", 2).bytes();
  for (const std::string& btf :
       {whole.substr(0, whole.size() - 1), TypeList(&kernel_).add("ib_qp", 1, "m", 99).bytes()}) {
    module_.btf = btf;
    EXPECT_TRUE(contains(error_of([&] { excerpt(types); }), "damaged"));
  }
  for (const Path& path : {Path(root_.write("notes", "no types")), root_.path() / "missing"}) {
    EXPECT_TRUE(contains(error_of([&] { const KernelTypes refused(root_.path(), path); }),
                         "no usable BTF in " + path.string()));
  }
}

TEST(LoaderModules, ARebuiltModuleLosesTheTrustOfOldPrograms) {
  ModuleTrust trust;
  const uint32_t old_build = trust.reserve_id();
  const uint32_t other_module = trust.reserve_id();
  EXPECT_EQ(trust.trusted(old_build), nullptr);
  EXPECT_EQ(trust.trusted(99), nullptr);
  trust.publish(old_build, {"rdma_rxe", "aa"});
  trust.publish(other_module, {"ib_core", "cc"});
  EXPECT_NE(trust.trusted(old_build), nullptr);

  trust.module_loaded("rdma_rxe", "bb");
  const uint32_t new_build = trust.reserve_id();
  trust.publish(new_build, {"rdma_rxe", "bb"});
  EXPECT_EQ(trust.trusted(old_build), nullptr);
  EXPECT_NE(trust.trusted(new_build), nullptr);
  EXPECT_NE(trust.trusted(other_module), nullptr);

  trust.module_loaded("rdma_rxe", "aa");
  EXPECT_NE(trust.trusted(old_build), nullptr);
  EXPECT_EQ(trust.trusted(new_build), nullptr);
}

TEST(LoaderMerger, ReleasesInTimeOrderUpToTheWatermarkAndFlagsLatecomers) {
  Merger merger;
  const auto add = [&](Time time, char name) {
    merger.add({0, static_cast<uint32_t>(name)}, Builder<event::Tick>(time).view());
  };
  const auto release = [&](Time watermark) {
    std::string seen;
    merger.release(watermark, [&](const rt_prefix& prefix, rt_header& header) {
      seen += static_cast<char>(prefix.origin) + std::to_string(header.time) +
              (Event(header).has(RT_LATE) ? "! " : " ");
    });
    return seen;
  };
  add(30ns, 'a');
  add(20ns, 'b');
  add(10ns, 'c');
  add(20ns, 'd');
  EXPECT_EQ(release(20ns), "c10 b20 d20 ");
  EXPECT_EQ(release(29ns), "");
  add(25ns, 'e');
  add(15ns, 'f');
  EXPECT_EQ(release(30ns), "f15! e25 a30 ");
}

TEST(LoaderMerger, MergesAnyNumberOfRingsAndKeepsTheOrderOfEqualTimes) {
  for (uint32_t rings = 1; rings <= 17; ++rings) {
    Merger merger;
    std::vector<std::pair<uint64_t, uint32_t>> sent;
    for (uint32_t ring = 0; ring < rings; ++ring) {
      for (uint64_t time = ring % 3; time < 40; time += 1 + ring % 5) {
        merger.add({0, ring}, Builder<event::Tick>(Time(time)).view());
        sent.emplace_back(time, ring);
      }
    }
    std::sort(sent.begin(), sent.end());
    decltype(sent) received;
    for (const Time watermark : {20ns, 40ns}) {
      merger.release(watermark, [&](const rt_prefix& prefix, rt_header& header) {
        received.emplace_back(header.time, prefix.origin);
      });
    }
    EXPECT_EQ(received, sent) << rings;
  }
}

class LoaderPairing : public testing::Test {
 protected:
  using Ids = std::vector<uint32_t>;

  uint32_t stamp(uint16_t flags, Hook hook, uint64_t frame, uint32_t tid = 1, uint32_t cpu = 0) {
    rt_header header{
        0, RT_EVENT_tick, sizeof(rt_header), static_cast<uint16_t>(hook), flags, tid, cpu, 0, 0};
    pairing_.stamp({frame, 0}, header, [&](Event event) {
      EXPECT_EQ(event.type(), RT_EVENT_unreturned);
      unreturned_.push_back(event.header().call);
    });
    return header.call;
  }

  CallPairing pairing_;
  Ids unreturned_;
};

TEST_F(LoaderPairing, NestedCallsAndThreadsKeepTheirIds) {
  const uint32_t outer = stamp(RT_ENTRY, Hook::drain_qp, 900);
  const uint32_t inner = stamp(RT_ENTRY, Hook::drain_qp, 800);
  const uint32_t other = stamp(RT_ENTRY, Hook::drain_qp, 800, 2);
  EXPECT_EQ(std::set({0U, outer, inner, other}).size(), 4U);
  EXPECT_EQ(stamp(0, Hook::object_add, 700), 0U);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 800), inner);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 900), outer);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 800, 2), other);
  EXPECT_EQ(unreturned_, Ids{});
}

TEST_F(LoaderPairing, ATailCallSharesItsCallersFrame) {
  const uint32_t caller = stamp(RT_ENTRY, Hook::drain_qp, 900);
  const uint32_t callee = stamp(RT_ENTRY, Hook::drain_rq, 900);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_rq, 900), callee);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 900), caller);
  EXPECT_EQ(unreturned_, Ids{});
}

TEST_F(LoaderPairing, AMissedReturnShiftsNoLaterPair) {
  const uint32_t outer = stamp(RT_ENTRY, Hook::nvme_reset, 900);
  const uint32_t first = stamp(RT_ENTRY, Hook::drain_qp, 800);
  const uint32_t second = stamp(RT_ENTRY, Hook::drain_qp, 800);
  EXPECT_EQ(unreturned_, Ids{first});
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 800), second);
  const uint32_t third = stamp(RT_ENTRY, Hook::destroy_qp, 800);
  EXPECT_EQ(stamp(RT_RETURN, Hook::nvme_reset, 900), outer);
  EXPECT_EQ(unreturned_, (Ids{first, third}));
}

TEST_F(LoaderPairing, AReturnWithoutEntryClosesNoOuterCall) {
  const uint32_t outer = stamp(RT_ENTRY, Hook::drain_qp, 900);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 800), 0U);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 900), outer);
}

TEST_F(LoaderPairing, InterruptsPairByCpuAndLeaveTheThreadAlone) {
  const uint32_t thread = stamp(RT_ENTRY, Hook::drain_qp, 900);
  const uint32_t first = stamp(RT_ENTRY | RT_INTERRUPT, Hook::drain_qp, 5000, 1, 0);
  const uint32_t second = stamp(RT_ENTRY | RT_INTERRUPT, Hook::drain_qp, 5000, 1, 1);
  EXPECT_EQ(stamp(RT_RETURN | RT_INTERRUPT, Hook::drain_qp, 5000, 1, 0), first);
  EXPECT_EQ(stamp(RT_RETURN | RT_INTERRUPT, Hook::drain_qp, 5000, 1, 1), second);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 900), thread);
  EXPECT_EQ(unreturned_, Ids{});
}

class LoaderAccount : public testing::Test {
 protected:
  // None of what happened before the start may be reported.
  LoaderAccount() {
    reading_.before = reading_.after = {{50, 50}, 5, 5, 5, 0, 0};
    reading_.profile = {{{55, 5}, {55, 5}}};
    account_.start(reading_, now_);
  }

  std::string settle(bool final = false) {
    std::string said;
    account_.settle(reading_, now_ + 1s, final, [&](const OwnedEvent& event) {
      if (const auto* loss = event.view().as<event::Loss>()) {
        EXPECT_EQ(to_hook(loss->probe), Hook::drain_qp);
        EXPECT_EQ(to_time(loss->since_ns), now_);
        said += name_of(Meaning::loss_cause, loss->cause) + "=" + std::to_string(loss->count) + " ";
      } else if (const auto* hits = event.view().as<event::Hits>()) {
        said += "calls=" + std::to_string(hits->calls) +
                " suppressed=" + std::to_string(hits->suppressed);
      }
    });
    now_ += 1s;
    return said;
  }

  Time now_ = 1s;
  HookAccount account_{Hook::drain_qp, 1};
  HookAccount::Reading reading_{};
};

TEST_F(LoaderAccount, EachLossIsReportedOnce) {
  EXPECT_EQ(settle(), "");
  reading_.after.ring_full += 1;
  reading_.after.map_full += 2;
  reading_.profile[0].missed += 3;
  reading_.profile[1].missed += 4;
  EXPECT_EQ(settle(), "ring-full=1 map-full=2 recursion=3 missed-return=4 ");
  EXPECT_EQ(settle(true), "");
}

TEST_F(LoaderAccount, ASkippedProgramMustShowInTwoReadings) {
  reading_.profile[0].hits += 1;
  EXPECT_EQ(settle(), "");
  reading_.after.runs[0] += 1;
  EXPECT_EQ(settle(), "");
  reading_.profile[0].hits += 2;
  EXPECT_EQ(settle(), "");
  EXPECT_EQ(settle(), "recursion=2 ");
  EXPECT_EQ(settle(), "");
}

TEST_F(LoaderAccount, TheKernelMayZeroItsCountOfMisses) {
  reading_.profile[1].missed = 2;
  EXPECT_EQ(settle(), "missed-return=2 ");
}

TEST_F(LoaderAccount, TotalsAreGivenOnSuppressionAndAtTheEnd) {
  reading_.after.runs[0] += 10;
  reading_.profile[0].hits += 10;
  EXPECT_EQ(settle(), "");
  reading_.after.suppressed += 4;
  EXPECT_EQ(settle(), "calls=10 suppressed=4");
  EXPECT_EQ(settle(), "");
  EXPECT_EQ(settle(true), "calls=10 suppressed=4");
}

TEST(LoaderLog, ARecordIsUnescapedAndLosesItsPropertiesAndSecrets) {
  const auto event = parse_kmsg_record(
      "12,345,6789,-,caller=T1;a;b\\x09c \\xzz DHHC-1:00:abc: \\x\n DEVICE=+pci\n");
  ASSERT_TRUE(event);
  const event::Log& log = *event->view().as<event::Log>();
  EXPECT_EQ(log.level, 4);
  EXPECT_EQ(log.facility, 1);
  EXPECT_EQ(log.sequence, 345U);
  EXPECT_EQ(log.log_time_ns, 6789000U);
  EXPECT_EQ(text_of(log, log.text), "a;b\tc \\xzz DHHC-1:... \\x");
  for (const char* record : {"", "6,1,2,-", "6,1;text", "six,1,2,-;text"}) {
    EXPECT_FALSE(parse_kmsg_record(record)) << record;
  }
}

TEST(LoaderSettings, KeysAreMasked) {
  EXPECT_EQ(without_secrets("-S DHHC-1:00:a/b+=: -C 'DHHC-1:01:c:' k=NVMeTLSkey-1:01:d:,x=1"),
            "-S DHHC-1:... -C 'DHHC-1:...' k=NVMeTLSkey-1:...,x=1");
  const OwnedEvent event = environment_event({"nvme", "connect", "-S", "DHHC-1:00:abc:"}, false);
  EXPECT_EQ(event.view().text(event.view().as<event::Environment>()->command),
            "nvme connect -S DHHC-1:...");
}

TEST(LoaderSettings, OnlyNamedFilesAreReadAndOnlyChangesAreRepeated) {
  const Folder root;
  for (const char* secret :
       {"sys/class/nvme/nvme0/dhchap_secret", "sys/class/nvme/nvme0/dhchap_ctrl_secret",
        "sys/class/nvme/nvme0/tls_key", "sys/kernel/config/nvmet/hosts/h/dhchap_key",
        "sys/kernel/config/nvmet/subsystems/s/allowed_hosts/h/dhchap_key"}) {
    root.write(secret, "secret\n");
  }
  root.write("sys/class/nvme/nvme0/transport", "rdma\n");
  root.write("sys/class/nvme/nvme0/state", "live\n");
  root.write("sys/class/nvme/nvme1/transport", "pcie\n");
  root.write("sys/class/nvme/nvme1/state", "live\n");
  root.write("sys/kernel/config/nvmet/subsystems/s/namespaces/1/device_path", "/image\n");
  root.write("sys/class/infiniband/rxe0/ports/1/gids/0", "fe80::1\n");
  root.write("sys/class/infiniband/rxe0/ports/1/gids/1", "0000:0000\n");
  root.write("sys/class/infiniband/rxe0/ports/1/gid_attrs/ndevs/0", "eth0\n");
  root.write("sys/class/net/eth0/mtu", "9000\n");
  root.link("sys/class/infiniband/rxe0/device/driver", "../drivers/some_driver");

  Strings seen;
  Settings settings(root.path(), [&](const OwnedEvent& event) {
    const event::Setting& setting = *event.view().as<event::Setting>();
    const auto text = [&](rt_text field) { return std::string(text_of(setting, field)); };
    seen.push_back(text(setting.scope) + " " + text(setting.key) + "=" + text(setting.value));
  });
  settings.read_devices(RT_AT_START);
  settings.read_storage(RT_AT_START);
  EXPECT_EQ(std::exchange(seen, {}),
            (Strings{"device/rxe0 driver=some_driver", "device/rxe0/1 gid0=fe80::1",
                     "device/rxe0/1 netdev=eth0", "device/rxe0/1 mtu=9000", "nvme/nvme0 state=live",
                     "nvmet/s/1 device_path=/image"}));
  root.write("sys/class/nvme/nvme0/state", "resetting\n");
  settings.read_devices(RT_AT_END);
  settings.read_storage(RT_AT_END);
  EXPECT_EQ(seen, Strings{"nvme/nvme0 state=resetting"});
}

TEST(LoaderPreflight, EachObstacleIsNamedWithItsRemedy) {
  const Folder root;
  const auto verdict = [&] { return error_of([&] { check_kernel(root.path()); }); };
  EXPECT_TRUE(contains(verdict(), "CONFIG_DEBUG_INFO_BTF=y"));
  root.write("sys/kernel/btf/vmlinux", "types");
  EXPECT_EQ(verdict(), "");
  root.write("sys/kernel/security/lockdown", "none integrity [confidentiality]\n");
  EXPECT_TRUE(contains(verdict(), "lockdown=integrity"));
  root.write("sys/kernel/security/lockdown", "none [integrity] confidentiality\n");
  EXPECT_EQ(verdict(), "");
  for (const std::string path :
       {"proc/sys/kernel/ftrace_enabled", "sys/kernel/debug/kprobes/enabled"}) {
    root.write(path, "0\n");
    EXPECT_TRUE(verdict().ends_with("echo 1 > /" + path)) << verdict();
    root.write(path, "1\n");
    EXPECT_EQ(verdict(), "");
  }
}

TEST(LoaderOutput, TheTraceIsPrivateAndAnEarlierOneIsKept) {
  const Folder folder;
  const std::string path = folder.write("trace.bin", "earlier");
  check_output_path(path);
  EXPECT_EQ(read_file(path), "earlier");
  Output output(path);
  size_t passed_on = 0;
  output.write(Builder<event::End>(5s).view(), [&](Event) { ++passed_on; });
  output.flush();
  EXPECT_EQ(passed_on, 1U);
  EXPECT_EQ(read_trace(read_file(path).value()).at(0).view().time(), 5s);
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0600));
  EXPECT_EQ(read_file(path + ".old"), "earlier");
}

TEST(LoaderOutput, ALinkIsNotWrittenThrough) {
  const Folder folder;
  const std::string target = folder.write("precious", "precious");
  folder.link("trace.bin", target);
  const Output output(folder.path() / "trace.bin");
  EXPECT_EQ(read_file(target), "precious");
  EXPECT_FALSE(std::filesystem::is_symlink(folder.path() / "trace.bin"));
}

TEST(LoaderOutput, AFullDiskAndABadPathAreExplained) {
  ASSERT_TRUE(std::filesystem::is_character_file("/dev/full"));
  EXPECT_TRUE(error_of([] {
                const Output output("/dev/full");
              }).starts_with("cannot write /dev/full: No space left on device; free some space"));
  const Folder folder;
  // Not by permissions, which do not stop root.
  for (const Path& path : {folder.path(), folder.path() / "missing/trace.bin"}) {
    EXPECT_TRUE(error_of([&] { check_output_path(path); }).ends_with("a writable file with -o"));
    EXPECT_TRUE(error_of([&] { const Output output(path); }).ends_with("a writable file with -o"));
  }
}

class LoaderChild : public testing::Test {
 protected:
  ~LoaderChild() override { pthread_sigmask(SIG_SETMASK, &signals_.original_mask(), nullptr); }

  static std::optional<int> status_at_end(Child& child) {
    siginfo_t info{};
    waitid(P_PID, child.pid(), &info, WEXITED | WNOWAIT);
    return child.status();
  }

  std::optional<int> run(const Strings& command, int start_error = 0) {
    Child child(command, signals_, false);
    EXPECT_EQ(child.start_error(), start_error);
    return status_at_end(child);
  }

  Signals signals_;
};

TEST_F(LoaderChild, StatusesAreThoseOfAShell) {
  const Folder folder;
  EXPECT_EQ(run({"true"}), 0);
  EXPECT_EQ(run({"sh", "-c", "exit 7"}), 7);
  EXPECT_EQ(run({folder.path() / "missing"}, ENOENT), 127);
  const std::string script = folder.write("script", "exit 3\n");
  EXPECT_EQ(run({script}, EACCES), 126);
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  EXPECT_EQ(run({script}), 3);
}

TEST_F(LoaderChild, SignalsThatTheRecorderBlocksReachTheCommand) {
  Child child({"sleep", "60"}, signals_, false);
  EXPECT_EQ(child.status(), std::nullopt);
  child.signal(SIGTERM);
  EXPECT_EQ(status_at_end(child), 128 + SIGTERM);
}

}  // namespace
}  // namespace rdmatrace::test
