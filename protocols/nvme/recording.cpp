// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <algorithm>

#include "loader/kernel/block_devices.h"
#include "loader/sources/settings.h"
#include "protocols/recording_registry.h"

namespace rdmatrace::nvme {
namespace {

constexpr const char* kTargetConfig = "sys/kernel/config/nvmet";

bool is_rdma_controller(const Path& controller) {
  return read_value(controller / "transport") == "rdma";
}

void read_namespace_settings(Settings& settings, const std::string& scope, const Path& folder) {
  settings.read_files(scope, folder, "device_path buffered_io");
  const Path disk = sysfs_folder_of(read_value(folder / "device_path"), settings.root());
  if (!disk.empty()) settings.read_files(scope, disk, "inflight dm/suspended");
}

void read_target_settings(Settings& settings) {
  const Path target = settings.root() / kTargetConfig;
  for (const Path& port : list_directory(target / "ports")) {
    settings.read_files(
        "nvmet-port/" + port.filename().string(), port,
        "addr_trtype addr_traddr addr_trsvcid param_inline_data_size param_max_queue_size");
  }
  for (const Path& subsystem : list_directory(target / "subsystems")) {
    const std::string scope = "nvmet/" + subsystem.filename().string();
    settings.read_files(scope, subsystem, "attr_qid_max");
    for (const Path& folder : list_directory(subsystem / "namespaces")) {
      read_namespace_settings(settings, scope + "/" + folder.filename().string(), folder);
    }
  }
}

void read_host_and_target(Settings& settings) {
  settings.read_parameters("nvme_core", "admin_timeout io_timeout shutdown_timeout multipath");
  settings.read_parameters("nvme_rdma", "register_always");
  settings.read_parameters("nvmet_rdma", "use_srq srq_size");
  for (const Path& ctrl : list_directory(settings.root() / "sys/class/nvme")) {
    if (!is_rdma_controller(ctrl)) continue;
    settings.read_files("nvme/" + ctrl.filename().string(), ctrl,
                        "address subsysnqn state cntlid kato queue_count sqsize reconnect_delay "
                        "ctrl_loss_tmo fast_io_fail_tmo");
  }
  read_target_settings(settings);
}

// With multipath, the disk belongs to a subsystem, which links to its controllers.
bool is_rdma_namespace(const Path& disk) {
  std::vector<Path> controllers = list_directory(disk / "device");
  controllers.push_back(disk / "device");
  return std::any_of(controllers.begin(), controllers.end(), is_rdma_controller);
}

std::vector<std::string> list_backing_nodes() {
  std::vector<std::string> nodes;
  for (const Path& subsystem : list_directory(Path("/") / kTargetConfig / "subsystems")) {
    for (const Path& space : list_directory(subsystem / "namespaces"))
      nodes.push_back(read_value(space / "device_path"));
  }
  return nodes;
}

}  // namespace

RecordingProfile recording_profile() {
  return {
      .read_settings = read_host_and_target,
      .secret_marks = {"DHHC-1:", "NVMeTLSkey-1:"},
      .workqueues = {"nvme"},
      .frames = {"nvme"},
      .transport = "NVMe over RDMA",
      .serves_disk = is_rdma_namespace,
      .exported_nodes = list_backing_nodes,
      .target = "the nvme target",
  };
}

}  // namespace rdmatrace::nvme
