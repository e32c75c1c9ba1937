// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The lines of the kernel's own reports.
//
// A headline has a `sort`. It `leads` if the real one comes behind it, and `follows` if it is the
// second of one report. One that is `added` was unknown to e2a32ee, whose baselines therefore go by
// another. Every other line is a `part`, a frame or the place.
#include "logs/splats/reader.h"

namespace rdmatrace {
namespace {

using SplatKind = Message::Kind;

// clang-format off
#define HEAD SplatKind::oops
#define PART SplatKind::splat_part
#define FRAME SplatKind::frame
#define ANY Wording::any
#define VAGUE Wording::vague
#define MESSAGE "sort=warning,leads=1,added=1"
#define SYMBOL "{:w}+0x{:w}/0x{:w}"
constexpr auto kSplatWordings = std::to_array<Wording>({
    {SplatKind::hung_task, "INFO: task {task_and_thread} blocked for more than {seconds:d} seconds", ANY, "sort=hung"},
    {SplatKind::hung_task, "INFO: task {task_and_thread} blocked in I/O wait for more than {seconds:d} seconds", ANY, "sort=hung"},  // 7.2
    {PART, "INFO: task {} blocked on a mutex likely owned by task {mutex_owner:w}", ANY},  // 7.2
    {PART, "task:{task} state:{state:w} {}pid:{thread} ", ANY, "part=task"},
    {SplatKind::leak, "unreferenced object {object:w} (size {size:d}):", ANY, "sort=leak"},
    {PART, "comm \"{task}\", pid {thread:d}, {}"},

    {HEAD, "WARNING: CPU: {:d} PID: {thread:d} at {where}", ANY, "sort=warning"},
    {HEAD, "WARNING: {where}, CPU#{}/{thread}", ANY, "sort=warning"},  // 7.2
    {HEAD, "WARNING: {source:w} at {:w}+0x{}", ANY, "sort=warning"},  // the same, cut short
    {HEAD, "refcount_t: {refcount}; {}", ANY, MESSAGE},
    {HEAD, "workqueue: WQ_MEM_RECLAIM {waiter} is flushing !WQ_MEM_RECLAIM {flushed}", ANY, MESSAGE},
    {HEAD, "list_{list:w} corruption{}", ANY, MESSAGE},
    {HEAD, "list_{list:w} double add: {}", ANY, MESSAGE},
    {HEAD, "ODEBUG: {object_use} (active state {:d}) {}object type: {object_type:w} hint: {hint}", ANY, MESSAGE},
    {HEAD, "DEBUG_LOCKS_WARN_ON({}", ANY, MESSAGE},
    {HEAD, "DMA-API: {:w} {:w}: {dma}", ANY, MESSAGE},
    {HEAD, "memcpy: detected field-spanning write (size {size:d}) of single field \"{field}\"{}", ANY, MESSAGE},
    {HEAD, "sysfs: cannot create duplicate filename {duplicate}", ANY, MESSAGE},
    {HEAD, "{:w}: page allocation failure: order:{order:d}, {}", ANY, MESSAGE},
    {PART, "FAULT_INJECTION: forcing a failure", ANY, "part=task,injected=1"},

    {HEAD, "WARNING: possible circular locking {}", ANY, "sort=locking,locking=circular"},
    {HEAD, "WARNING: possible recursive locking {}", ANY, "sort=locking,locking=recursive"},
    {HEAD, "WARNING: possible irq lock inversion {}", ANY, "sort=locking,locking=irq-order"},
    {HEAD, "WARNING: {:w}-safe -> {:w}-unsafe lock order detected", ANY, "sort=locking,locking=irq-order"},
    {HEAD, "WARNING: inconsistent lock state", ANY, "sort=locking,locking=inconsistent"},
    {HEAD, "WARNING: bad unlock balance detected!", ANY, "sort=locking,locking=unbalanced"},
    {HEAD, "WARNING: held lock freed!", ANY, "sort=locking,locking=freed"},
    {HEAD, "WARNING: lock held when returning to user space!", ANY, "sort=locking,locking=leaked"},
    {HEAD, "WARNING: suspicious RCU usage", ANY, "sort=locking,locking=rcu"},
    {HEAD, "INFO: trying to register non-static key", ANY, "sort=locking,locking=uninitialized"},
    {HEAD, "[ BUG: Invalid wait context ]", ANY, "sort=locking,locking=context,added=1"},
    {HEAD, "WARNING: {what}", VAGUE, "sort=warning"},
    {PART, "{task_and_thread:w} is trying to acquire{}", ANY, "part=wanted"},
    {PART, "{task_and_thread:w} is trying to lock:", ANY, "part=wanted"},
    {PART, "{task_and_thread:w} is trying to release lock ({released}) at:", ANY, "part=wanted"},
    {PART, "{task_and_thread:w} [HC{}] takes:", ANY, "part=wanted"},
    {PART, "{task_and_thread:w} [HC{}] is trying to acquire:", ANY, "part=wanted"},
    {PART, "{task_and_thread:w} just changed the state of lock:", ANY, "part=wanted"},
    {PART, "but task is already holding lock:", ANY, "part=held"},
    {PART, "and this task is already holding:", ANY, "part=held"},
    {PART, "inconsistent {earlier_use:w} -> {use:w} usage.", ANY, "part=quoted"},
    {PART, "{:d} lock{} held by {thread}:$", ANY, "part=locks"},
    {PART, "#{:d}: {:w} ({lock}){{{}, at: {where}", ANY, "part=lock"},
    {PART, "{:w} ({lock}){{{}, at: {where}", ANY, "part=lock"},
    {PART, "-> #{:d} ({lock}){{{}", ANY, "part=stack,role=dependency"},
    {PART, "{:w} state was registered at:", ANY, "part=stack,role=registered"},
    {PART, "... which became {:w} at:", ANY, "part=stack,role=registered"},
    {PART, "{:w}:{:d} suspicious {rcu:w} usage!", ANY, "part=quoted"},
    {PART, "{:w}:{:d} RCU-list traversed in non-reader section!!", ANY, "part=quoted,rcu=a list's traversal"},

    {HEAD, "BUG: KASAN: {misuse:w} in {where}", ANY, "sort=memory,tool=KASAN"},
    {HEAD, "BUG: KASAN: double-free or invalid-free in {where}", ANY, "sort=memory,tool=KASAN,misuse=double-free"},  // 5.10
    {HEAD, "BUG: KFENCE: {misuse} in {where}", ANY, "sort=memory,tool=KFENCE"},
    {HEAD, "BUG: KCSAN: data-race in {where}", ANY, "sort=race"},
    {PART, "{access:w} of size {bytes:d} at addr {address:w} by task {task_and_thread:w}", ANY, "part=quoted"},
    {PART, "Free of addr {address:w} by task {task_and_thread:w}", ANY, "part=quoted,access=Free"},
    {PART, "Use-after-free {access:w} at {address:w} (in kfence-{}", ANY, "part=quoted"},
    {PART, "Out-of-bounds {access:w} at {address:w} ({}", ANY, "part=quoted"},
    {PART, "Allocated by task {thread:d}{}", ANY, "part=stack,role=allocated"},
    {PART, "allocated by task {thread:d} on cpu {}", ANY, "part=stack,role=allocated"},
    {PART, "Freed by task {thread:d}{}", ANY, "part=stack,role=freed"},
    {PART, "freed by task {thread:d} on cpu {}", ANY, "part=stack,role=freed"},
    {PART, "Last potentially related work creation:", ANY, "part=stack,role=other"},
    {PART, "Second to last potentially related work creation:", ANY, "part=stack,role=other"},
    {PART, "page last {:w} {}", VAGUE, "part=stack,role=other"},
    {PART, "read {}to 0x{:w} of {:d} bytes by {}", ANY, "part=stack,role=access,access=read"},
    {PART, "write {}to 0x{:w} of {:d} bytes by {}", ANY, "part=stack,role=access,access=write"},
    {PART, "The buggy address belongs to the object at {object:w}"},
    {PART, "which belongs to the cache {cache:w} of size {size:d}"},
    {PART, "kfence-#{}: {object:w}-{:w}, size={size:d}, cache={cache:w}"},
    {PART, "KASAN: {:w} in range [{meant:w}-{}"},
    {PART, "KASAN: maybe {:w} in range [{meant:w}-{}"},
    {HEAD, "UBSAN: {misuse:w} in {source}", ANY, "sort=undefined"},
    {HEAD, "UBSAN: {what}", ANY, "sort=undefined"},
    {PART, "shift exponent {:d} is {}", ANY, "part=quoted"},
    {PART, "index {:d} is out of range for type {}", ANY, "part=quoted"},

    {HEAD, "BUG: sleeping function called {}", ANY, "sort=sleeping"},
    {HEAD, "BUG: scheduling while atomic: {}", ANY, "sort=sleeping"},
    {PART, "in_atomic(): {atomic:d}, irqs_disabled(): {irqs_off:d}, {}pid: {thread:d}, name: {task}", ANY, "part=quoted"},
    {PART, "RCU nest depth: {rcu_depth:d}, {}"},
    {PART, "Preemption disabled at:", ANY, "part=stack,role=registered"},

    {HEAD, "BUG: kernel NULL pointer dereference, address: {address:w}", ANY, "sort=fault"},
    {HEAD, "BUG: kernel NULL pointer dereference{}", ANY, "sort=fault,null=1"},
    {HEAD, "BUG: Kernel NULL pointer dereference on {access:w} at {address:w}", ANY, "sort=fault"},  // ppc64
    {HEAD, "BUG: unable to handle page fault for address: {address:w}", ANY, "sort=fault"},
    {HEAD, "BUG: unable to handle kernel {} at {address:w}", ANY, "sort=fault"},  // vendors' kernels
    {HEAD, "BUG: Unable to handle kernel data access on {access:w} at {address:w}", ANY, "sort=fault"},  // ppc64
    {HEAD, "Kernel attempted to {access:w} user page ({address:w}) {}", ANY, "sort=fault,leads=1,added=1"},  // ppc64
    {HEAD, "Unable to handle kernel {} at virtual address {address:w}", ANY, "sort=fault"},  // arm64
    {HEAD, "Unable to handle kernel {what}", ANY, "sort=fault"},
    {HEAD, "general protection fault, {} address {address:w}: {}", ANY, "sort=fault,follows=1"},
    {HEAD, "Oops: general protection fault, {} address {address:w}: {}", ANY, "sort=fault,follows=1"},
    {HEAD, "general protection fault{} [#{}", ANY, "sort=fault,follows=1"},
    {HEAD, "general protection fault{}", VAGUE, "sort=fault,follows=1"},
    {HEAD, "divide error: {} [#{}", ANY, "sort=fault,divided=1,added=1"},
    {HEAD, "Oops: divide error: {} [#{}", ANY, "sort=fault,divided=1"},
    {HEAD, "Oops: {what} [#{}", ANY, "sort=fault,follows=1"},
    {HEAD, "Oops: {what}", VAGUE, "sort=fault,follows=1"},
    {HEAD, "Internal error: {what} [#{}", ANY, "sort=fault,follows=1"},
    {HEAD, "Internal error: {what}", VAGUE, "sort=fault,follows=1"},
    {PART, "#PF: supervisor {access:w} {}"},
    {PART, "Modules linked in:{}[last unloaded: {unloaded:w}]"},
    {HEAD, "kernel BUG at {source}", ANY, "sort=bug"},
    {HEAD, "Kernel panic - not syncing: {what}", ANY, "sort=panic"},

    {HEAD, "watchdog: BUG: soft lockup - CPU#{:d} stuck for {seconds:d}s! [{task_and_thread}]", ANY, "sort=stall"},
    {HEAD, "watchdog: BUG: soft lockup - CPU#{:d} stuck for {seconds:d}s!", ANY, "sort=stall"},
    {HEAD, "BUG: soft lockup - CPU#{:d} stuck for {seconds:d}s! [{task_and_thread}]", ANY, "sort=stall"},
    {HEAD, "NMI watchdog: Watchdog detected hard LOCKUP on cpu {}", ANY, "sort=stall,irqs_off=1,added=1"},
    {HEAD, "watchdog: {}Watchdog detected hard LOCKUP on cpu {}", ANY, "sort=stall,irqs_off=1,added=1"},
    {HEAD, "watchdog: CPU {:d} self-detected hard LOCKUP {}", ANY, "sort=stall,irqs_off=1,added=1"},  // ppc64
    {HEAD, "rcu: INFO: {:w} self-detected stall on CPU", ANY, "sort=stall,added=1"},
    {HEAD, "rcu: INFO: {:w} detected stalls on CPUs/tasks:", ANY, "sort=stall,added=1"},
    {HEAD, "watchdog: BUG: {what}"},
    {HEAD, "BUG: {what}", VAGUE},
    {HEAD, "BUG {} ({}): {what}", VAGUE},

    {PART, "------------[ cut here ]", ANY, "part=cut"},
    {PART, "Workqueue: {workqueue:w} {work:w} [{work_module:w}]", ANY, "part=work"},
    {PART, "Workqueue: {workqueue:w} {work:w}", ANY, "part=work"},
    {PART, "<IRQ>", ANY, "part=interrupt"},
    {PART, "</TASK>", ANY, "part=end"},
    {PART, "R{:w}: {:w} R{:w}: {:w} R{:w}: {:w}", ANY, "part=registers"},
    {PART, "x{:d}{}: {:w} x{:d}{}: {}", ANY, "part=registers"},
    {PART, "GPR{first:d}: {}", ANY, "part=registers"},
    {SplatKind::oops_end, "---[ end {}"},
    {SplatKind::call_trace, "Call Trace:"},
    {SplatKind::call_trace, "Call trace:"},
    {SplatKind::oops_place, "RIP: 0010:{where}"},
    {SplatKind::oops_place, "pc : {where}"},
    {SplatKind::oops_place, "lr : {caller}"},
    {SplatKind::oops_place, "NIP [{:w}] {where}"},
    {SplatKind::oops_place, "LR [{:w}] {caller}"},
    {FRAME, SYMBOL " [{:w}]"},
    {FRAME, SYMBOL},
    {FRAME, "? " SYMBOL},
    {FRAME, "[<0>] " SYMBOL, ANY, "from_proc=1"},
    {FRAME, "[<{:w}>] {}+0x{:w}/0x{:w} [{:w}]"},
    {FRAME, "[<{:w}>] {}+0x{:w}/0x{:w}"},
    {FRAME, "[{:w}] [{:w}] " SYMBOL " [{:w}]"},
    {FRAME, "[{:w}] [{:w}] " SYMBOL},
    {FRAME, "{:w} {:w}:{:d} [inline]"},
    {FRAME, "{:w} ({:w}/{:w}:{:d}"},
});
#undef HEAD
#undef PART
#undef FRAME
#undef ANY
#undef VAGUE
#undef MESSAGE
#undef SYMBOL
// clang-format on

}  // namespace

std::span<const Wording> splat_wordings() { return kSplatWordings; }

}  // namespace rdmatrace
