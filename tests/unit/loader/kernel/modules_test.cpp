// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "loader/kernel/modules.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

std::string note_with(const std::string& build_id) {
  const std::array<uint32_t, 3> header{4, static_cast<uint32_t>(build_id.size()), 3};
  return std::string(reinterpret_cast<const char*>(header.data()), sizeof(header)) +
         std::string("GNU") + '\0' + build_id;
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
  root.write("sys/module/rdma_rxe/notes/.note.gnu.build-id", note_with("\x0a\xff"));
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
    root.write("sys/module/m/notes/.note.gnu.build-id", note_with(build_id));
    return Modules(root.path(), "1.0").function_at(address).value().name;
  };
  EXPECT_EQ(name_with("\x01\x23\x45\x67\x89\xab\xcd\xef"), "stand_in_function");
  EXPECT_EQ(name_with("\x02"), "rebuilt");
}

}  // namespace
}  // namespace rdmatrace::test
