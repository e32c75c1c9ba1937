// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/direct_reads.h"

#include <bpf/bpf.h>

#include <array>

#include "base/files.h"
#include "bpf/interface.h"

namespace rdmatrace {
namespace {

bpf_insn call_of(uint8_t kind, uint32_t id) {
  return {BPF_JMP | BPF_CALL, 0, kind, 0, static_cast<int32_t>(id)};
}

std::string_view bytes_of_instruction(const bpf_insn& instruction) {
  return {reinterpret_cast<const char*>(&instruction), sizeof(instruction)};
}

}  // namespace

// It also takes a JIT that can call the kernel's functions, so only a trial tells.
DirectReads find_direct_reads(const Btf* kernel) {
  if (kernel == nullptr) return {};
  const DirectReads reads{kernel->id_of_function("bpf_rdonly_cast"),
                          kernel->id_behind_typedef("__kernel_fd_set")};
  if (reads.function == 0 || reads.type == 0) return {};
  const std::array<bpf_insn, 5> trial{{
      {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_1, 0, 0, 0},
      {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, 0, 0, static_cast<int32_t>(reads.type)},
      call_of(BPF_PSEUDO_KFUNC_CALL, reads.function),
      {BPF_LDX | BPF_MEM | BPF_W, BPF_REG_0, BPF_REG_0, 124, 0},
      {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
  }};
  const Fd program(bpf_prog_load(BPF_PROG_TYPE_KPROBE, "rdmatrace", "Dual BSD/GPL", trial.data(),
                                 trial.size(), nullptr));
  return program ? reads : DirectReads{};
}

std::string with_direct_reads(std::string_view image, const DirectReads& reads) {
  const bpf_insn mark = call_of(0, RT_CAST_CALL);
  const bpf_insn call = call_of(BPF_PSEUDO_KFUNC_CALL, reads.function);
  std::string patched(image);
  for (size_t at = 0; reads.function != 0 &&
                      (at = patched.find(bytes_of_instruction(mark), at)) != std::string::npos;)
    patched.replace(at, sizeof(call), bytes_of_instruction(call));
  return patched;
}

}  // namespace rdmatrace
