// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the recorder needs to know of one protocol or driver, besides its probes. Each folder of
// protocols/ and drivers/ gives one in its recording.cpp, and leaves out what does not apply.
//
// Two things need no entry, since they go by a program's name in any BPF object: `inspect_qp` is
// run for each QP that is looked at, and `describe_owned_qp` for the older QPs of its module.
#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "traces/events/event.h"

namespace rdmatrace {

class Settings;
struct ModuleBuild;
struct Survey;

struct RecordingProfile {
  using Words = std::vector<std::string_view>;

  // ---- Both ----
  // Reads what a maintainer would ask for; at the start, and when a session has come up or hangs.
  std::function<void(Settings&)> read_settings;
  // The word behind each of these is masked in the command and in the kernel log.
  Words secret_marks;
  // A worker's stack is taken while it works for a queue whose name starts like one of these.
  Words workqueues;
  // A blocked thread's stack is kept if the name of a frame or of its module contains one of these.
  Words frames;

  // ---- Protocols: a trace should not lie on the storage under test ----
  std::string_view transport;  // ends the sentence "sda is reached by"
  // Each of these three tells that a disk or a mount is reached by it.
  std::function<bool(const Path& disk_in_sysfs)> serves_disk;
  std::string_view scsi_driver;
  std::string_view mount_option;
  // The device nodes that its target on this machine exports, and that target's name.
  std::function<std::vector<std::string>()> exported_nodes;
  std::string_view target;

  // ---- Drivers ----
  std::string_view module;
  // Only for a device that has no `device/driver` link to its driver.
  std::function<bool(const Path& device_in_sysfs)> owns_device;
  // Of an adapter. Unless the machine has one, or the modules are loaded, they are not even read.
  uint16_t pci_vendor = 0;
  std::string_view core_module;  // that `module` sends its commands through
  // For a driver that may be used before its ops can be looked up.
  std::map<Hook, std::string_view> known_ops;
  // Ops that the kernel cannot probe, each with the function that it jumps to.
  std::map<std::string_view, std::string_view> stubs;
  // Ops that need no probe, each with a hook of the module that shows the same. --io probes them.
  std::map<std::string_view, Hook> stand_ins;
  // Programs of its BPF object that others call, each with the one-slot array that they use.
  std::map<std::string_view, const char*> tail_calls;
  // The rows of a resource table that the driver keeps itself; none for another driver's device.
  std::function<std::vector<Builder<event::DriverResource>>(const Path& root,
                                                            const Path& device_in_sysfs)>
      read_resources;
  // Adds what `doctor` should know of this build of `module`.
  std::function<void(const Path& root, const ModuleBuild&, Survey&)> survey;
};

using RecordingProfiles = std::vector<RecordingProfile>;

}  // namespace rdmatrace
