// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// How a program on a kprobe sees its call.
#pragma once

// libbpf 1.1 names a register that powerpc does not have.
#ifdef __TARGET_ARCH_powerpc
#undef PT_REGS_SP
#define PT_REGS_SP(x) ((x)->gpr[1])
#endif

#ifdef __TARGET_ARCH_x86
#define RETURN_ADDRESS_ON_STACK 8
#else
#define RETURN_ADDRESS_ON_STACK 0
#endif

// libbpf names the sixth argument only from version 1.2.
#if defined(PT_REGS_PARM6)
#elif defined(__TARGET_ARCH_x86)
#define PT_REGS_PARM6(x) ((x)->r9)
#elif defined(__TARGET_ARCH_arm64)
#define PT_REGS_PARM6(x) (((const struct user_pt_regs*)(x))->regs[5])
#elif defined(__TARGET_ARCH_powerpc)
#define PT_REGS_PARM6(x) ((x)->gpr[8])
#else
#error "this architecture needs libbpf 1.2 or later"
#endif

// The general registers lie at the start of pt_regs.
#ifdef __TARGET_ARCH_x86
#define REGISTER_WORDS 15
#else
#define REGISTER_WORDS 32
#endif

#define SECTION_0 "kprobe"
#define SECTION_1 "kprobe"

static __always_inline __u64 frame_of(struct pt_regs* regs, bool leaving) {
  return PT_REGS_SP(regs) - leaving * RETURN_ADDRESS_ON_STACK;
}

// The arguments and the address only at the entry.
#define ARG(n, type) ((type)PT_REGS_PARM##n((struct pt_regs*)p->context))
#define PLAIN_ARG ARG
#define PROBED_ADDRESS PT_REGS_IP((struct pt_regs*)p->context)
#define RETURNED(type) ((type)PT_REGS_RC((struct pt_regs*)p->context))
