// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Every event, declared once. Its struct, its schema entry and its printing follow from here.
//
// Traces are kept for good: only append fields, and never reuse an id or the value of a constant.
// A field is F(type, name, meaning); traces/events/schema.h lists the meanings. The first field of
// a call's entry is the object that the call acts on.
#pragma once

#include <linux/types.h>

// NOLINTBEGIN(modernize-*, bugprone-macro-parentheses): shared with the BPF programs, which are C.
typedef __u8 rt_u8;
typedef __u16 rt_u16;
typedef __u32 rt_u32;
typedef __s32 rt_s32;
typedef __u64 rt_u64 __attribute__((aligned(8)));
typedef char rt_char16[16];
typedef char rt_char32[32];
typedef char rt_char64[64];
typedef char rt_char224[224];
typedef __u8 rt_bytes16[16];
// Text of any length, stored behind the event's fields.
typedef struct {
  __u16 offset;
  __u16 length;
} rt_text;

struct rt_header {
  rt_u64 time;  // CLOCK_MONOTONIC, in nanoseconds
  rt_u16 type;
  rt_u16 size;
  rt_u16 hook;
  rt_u16 flags;
  rt_u32 tid;
  rt_u32 cpu;
  rt_u32 call;      // the same in a call's entry and its return
  rt_u32 function;  // id of a symbol event
};

enum rt_flag {
  RT_ENTRY = 1,
  RT_RETURN = 2,
  RT_INTERRUPT = 4,  // not on the stack of thread `tid`
  RT_LATE = 8,       // arrived after later events had been passed on
  RT_RESTATED = 16,  // repeated at the start of a segment
  RT_EXISTING = 32,  // an object that is older than the recording
  RT_URGENT = 64,    // something is wrong: get it to the disk now
};

// clang-format off
enum rt_object { RT_OBJECT_DEVICE, RT_OBJECT_PD, RT_OBJECT_CQ, RT_OBJECT_QP, RT_OBJECT_MR,
                 RT_OBJECT_NVME_CTRL, RT_OBJECT_SESSION };
enum rt_probe_state { RT_PROBE_ARMED, RT_PROBE_UNAVAILABLE, RT_PROBE_NO_MODULE, RT_PROBE_UNNEEDED };
enum rt_module_change { RT_MODULE_PRESENT, RT_MODULE_LOADED, RT_MODULE_UNLOADED };
enum rt_loss_cause { RT_LOSS_RING_FULL, RT_LOSS_MISSED_RETURN, RT_LOSS_RECURSION, RT_LOSS_MAP_FULL,
                     RT_LOSS_LOG_OVERRUN, RT_LOSS_UNTRUSTED, RT_LOSS_PROBES_OFF,
                     RT_LOSS_OUTPUT_STALLED, RT_LOSS_DAMAGED };
enum rt_end_reason { RT_END_COMMAND, RT_END_SIGNAL, RT_END_DURATION, RT_END_EXCERPT,
                     RT_END_FINDING, RT_END_DISK_FULL };
// Why something was looked up.
enum rt_occasion { RT_AT_START, RT_AT_END, RT_AT_CHANGE, RT_AT_FAILURE, RT_AT_OVERDUE,
                   RT_AT_TIMEOUT, RT_AT_HUNG_TASK, RT_AT_SIGNAL, RT_AT_RESET, RT_AT_DESTROY,
                   RT_AT_SAMPLE };
enum rt_page_storage { RT_STORAGE_UNKNOWN, RT_STORAGE_MAP, RT_STORAGE_PAGE_LIST,
                       RT_STORAGE_PAGE_INFO };
enum rt_side { RT_SIDE_UNKNOWN, RT_SIDE_SEND, RT_SIDE_RECV };
enum rt_key_action { RT_KEY_REGISTERED, RT_KEY_INVALIDATED, RT_KEY_INVALIDATED_BY_PEER };
enum rt_key_holder { RT_HOLDER_NONE, RT_HOLDER_MR, RT_HOLDER_WINDOW };
enum rt_cut { RT_CUT_TEST, RT_CUT_TIME, RT_CUT_SIZE };
// From a signaled send's post to its completion; from a command to its reply; and on a target, from
// the start of a command's execution to its end.
enum rt_stage { RT_STAGE_WIRE, RT_STAGE_COMMAND, RT_STAGE_BACKING, RT_STAGES };
enum { RT_OPCODE_UNKNOWN = 0xff };

// ---- The recording itself ----
#define RT_FIELDS_schema(F) F(u16, event, number) F(u16, bytes, number) F(text, name, word) \
  F(text, fields, word)
#define RT_FIELDS_environment(F) F(u64, taint, hex) F(u32, page_size, number) F(u32, cpus, number) \
  F(u32, io, boolean) F(text, release, word) F(text, version, word) F(text, arch, word) \
  F(text, host, host) F(text, command, prose) F(text, recorder, word) F(u32, light, boolean)
#define RT_FIELDS_symbol(F) F(u32, id, number) F(text, name, word) F(text, module, word)
#define RT_FIELDS_setting(F) F(u32, occasion, occasion) F(text, scope, prose) F(text, key, word) \
  F(text, value, prose)
#define RT_FIELDS_probe(F) F(u32, probe, hook) F(u32, state, probe_state) F(u32, symbol, symbol) \
  F(text, module, word) F(text, reason, prose)
#define RT_FIELDS_module(F) F(char64, name, word) F(u32, change, module_change) \
  F(text, build_id, word)
#define RT_FIELDS_log(F) F(u64, log_time_ns, number) F(u64, sequence, number) F(u8, level, number) \
  F(u8, facility, number) F(text, text, prose)
#define RT_FIELDS_clock(F) F(u64, log_time_ns, number) F(u64, wall_time_us, number)
#define RT_FIELDS_tick(F)
// It happened between `since_ns` and the event's own time. Probe 0 is any; count 0 is unknown.
#define RT_FIELDS_loss(F) F(u64, count, number) F(u64, since_ns, number) F(u32, cause, loss_cause) \
  F(u32, probe, hook)
// Totals since the start. `suppressed` events were held back by the rate limit.
#define RT_FIELDS_hits(F) F(u64, calls, number) F(u64, suppressed, number) F(u32, probe, hook) \
  F(u32, symbol, symbol)
#define RT_FIELDS_end(F) F(u32, reason, end_reason) F(s32, status, number)
// One frame a line, innermost first. `task_state` is the letter of ps(1); X when the task is gone.
#define RT_FIELDS_stack(F) F(u32, thread, number) F(u32, occasion, occasion) F(text, task, prose) \
  F(text, task_state, word) F(text, frames, word)
// The call in the header is over, but its return was not seen.
#define RT_FIELDS_unreturned(F)
// All objects of this device have been listed, or counted in a holder event.
#define RT_FIELDS_inventory(F) F(u64, device, address) F(u32, complete, boolean)
#define RT_FIELDS_holder(F) F(u64, device, address) F(u64, mrs, number) F(u32, pid, number) \
  F(char32, owner, prose)
// `late`: the function was armed only now, so the device's calls up to here were not seen.
// `stand_in`: this probe shows what the op's would, which is therefore not there.
#define RT_FIELDS_driver_op(F) F(u64, device, address) F(u32, probe, hook) F(u32, symbol, symbol) \
  F(u8, armed, boolean) F(u8, late, boolean) F(u32, stand_in, hook)
#define RT_FIELDS_driver_resource(F) F(u64, total, number) F(u64, current, number) \
  F(u64, max, number) F(u64, fail, number) F(u32, occasion, occasion) F(text, device, word) \
  F(text, row, word)
// What blktests wrote of the run whose marker has that `sequence` in the log.
#define RT_FIELDS_test_result(F) F(u64, sequence, number) F(text, test, word) \
  F(text, variant, word) F(text, status, word) F(text, reason, prose)
// Events since `since_ns` were left out on purpose. An export leaves out all of them, and restates
// the live objects behind this event. --max-size keeps those of live objects and of findings;
// `unkept` lists the kinds of any findings that had no room. `qps_cleared`: no skipped probe can have
// hidden an error of the QPs that it leaves out.
#define RT_FIELDS_cut(F) F(u64, since_ns, number) F(u64, events, number) F(u32, reason, cut) \
  F(text, unkept, word) F(u8, qps_cleared, boolean)

// ---- Objects. `pid` is 0 for the kernel's own; `owner` is then a module. ----
#define RT_FIELDS_device(F) F(u64, device, address) F(char64, name, word) \
  F(u32, driver_id, number) F(u32, node_type, node_type) F(u32, max_mr, number) \
  F(u32, max_qp, number) F(u32, max_cq, number) F(u32, max_qp_wr, number) F(u32, max_cqe, number) \
  F(u32, max_pages, number) F(u32, max_sgl_rd, number) \
  F(u64, modify_qp, address) F(u64, destroy_qp, address) F(u64, drain_sq, address) \
  F(u64, drain_rq, address) F(u64, dereg_mr, address) F(u64, reg_user_mr, address) \
  F(u64, rereg_user_mr, address) F(u64, post_send, address) F(u64, post_recv, address) \
  F(u64, poll_cq, address) F(u64, post_srq_recv, address) F(char16, adapter, word)
#define RT_OWNED(F) F(u64, device, address) F(u32, pid, number) F(char32, owner, prose)
#define RT_FIELDS_pd(F) F(u64, pd, address) RT_OWNED(F)
#define RT_FIELDS_cq(F) F(u64, cq, address) RT_OWNED(F) F(u32, cqe, number) F(u32, shared, boolean)
#define RT_FIELDS_qp(F) F(u64, qp, address) RT_OWNED(F) F(u32, qp_num, qp_num) F(u64, pd, address) \
  F(u64, send_cq, address) F(u64, recv_cq, address) F(u64, srq, address) F(u32, qp_type, qp_type) \
  F(u32, port, number)
#define RT_FIELDS_mr(F) F(u64, mr, address) RT_OWNED(F) F(u32, mr_type, mr_type) \
  F(u64, pd, address) F(u64, iova, address) F(u64, length, number) F(u32, lkey, key) \
  F(u32, rkey, key)
#define RT_FIELDS_gone(F) F(u64, object, address) F(u64, device, address) F(u32, pid, number) \
  F(u32, kind, object)
#define RT_FIELDS_nvme_ctrl(F) F(u64, ctrl, address) F(u32, instance, number) \
  F(u32, state, ctrl_state) F(u32, cntlid, number) F(u32, io_queues, number) \
  F(u32, io_queues_wanted, number) F(u32, queue_size, number) F(u32, keep_alive_s, number) \
  F(char224, subsystem, nqn)
#define RT_FIELDS_nvme_queue(F) F(u64, queue, address) F(u64, ctrl, address) \
  F(u64, cm_id, address) F(u64, qp, address) F(u32, qid, number) F(u32, queue_size, number)
#define RT_FIELDS_nvmet_queue(F) F(u64, queue, address) F(u64, cm_id, address) F(u64, qp, address) \
  F(u32, qid, number) F(u32, queue_size, number) F(u32, cntlid, number) \
  F(u32, keep_alive_s, number) F(char224, subsystem, nqn)

// ---- Control calls ----
#define RT_FIELDS_call(F) F(u64, object, address)
// `result` is an errno if negative; `object` is the pointer that the call returned.
#define RT_FIELDS_result(F) F(u64, object, address) F(s32, result, error)
#define RT_FIELDS_alloc_mr(F) F(u64, pd, address) F(u64, device, address) F(u32, mr_type, mr_type) \
  F(u32, max_num_sg, number) F(u32, max_mr, number) F(u32, max_pages, number)
#define RT_FIELDS_mr_pool(F) F(u64, qp, address) F(u32, size, number) F(u32, mr_type, mr_type) \
  F(u32, max_num_sg, number)
#define RT_FIELDS_create_qp(F) F(u64, pd, address) F(u32, qp_type, qp_type) \
  F(u32, max_send_wr, number) F(u32, max_recv_wr, number) F(u32, max_rdma_ctxs, number)
// An attribute holds a value only if `mask` names it.
#define RT_FIELDS_modify_qp(F) F(u64, qp, address) F(u32, mask, qp_mask) F(u32, state, qp_state) \
  F(u32, dest_qp_num, qp_num) F(u32, access, access) F(u8, retry_cnt, number) \
  F(u8, rnr_retry, number) F(u8, timeout, number) F(bytes16, dest_gid, ip) F(u8, port, number)
#define RT_FIELDS_transition(F) F(u64, qp, address) F(u32, from, qp_state) F(u32, to, qp_state) \
  F(u32, qp_type, qp_type) F(u32, mask, qp_mask)
#define RT_FIELDS_reg_mr(F) F(u64, pd, address) F(u64, iova, address) F(u64, length, number) \
  F(u32, access, access)
#define RT_FIELDS_rereg_mr(F) F(u64, mr, address) F(u64, iova, address) F(u64, length, number) \
  F(u32, changes, rereg_flags) F(u32, access, access) F(u32, rkey, key)
// Addresses are IPv6, or IPv4 mapped into it. Private data is kept for kernel consumers only.
#define RT_CONNECTION(F) F(u64, cm_id, address) F(u64, qp, address) RT_OWNED(F) \
  F(bytes16, local, ip) F(bytes16, remote, ip) F(u16, local_port, number) \
  F(u16, remote_port, number) F(bytes16, private_data, hex) F(u32, private_length, number)
#define RT_FIELDS_cm_call(F) RT_CONNECTION(F) F(u32, reason, number)
#define RT_FIELDS_cm_event(F) RT_CONNECTION(F) F(u32, cm_event, cm_event) F(s32, status, error)
#define RT_FIELDS_ctrl_state(F) F(u64, ctrl, address) F(u32, from, ctrl_state) \
  F(u32, to, ctrl_state)
#define RT_FIELDS_property_set(F) F(u64, ctrl, address) F(u32, offset, hex) F(u32, value, hex)
#define RT_FIELDS_ctrl_queue(F) F(u64, ctrl, address) F(u32, qid, number)
#define RT_FIELDS_srp_target(F) F(u64, target, address) F(u32, scsi_host, number) \
  F(u32, channels, number)

// ---- The I/O path ----
#define RT_FIELDS_mapping(F) F(u64, mr, address) F(u64, iova, address) F(u64, length, number) \
  F(u32, rkey, key) F(u32, page_size, number) F(u32, entries, number) F(s32, result, error)
#define RT_FIELDS_set_page(F) F(u64, mr, address) F(u64, address, address) F(u64, iova, address) \
  F(u32, rkey, key) F(u32, page_size, number) F(u32, storage, page_storage)
// A copy ran across the end of an MR page. The bytes behind that end belong at `successor`;
// `adjacent` is the memory that follows the page. The flags compare a sample with each of the two.
#define RT_FIELDS_page_copy(F) F(u64, mr, address) F(u64, iova, address) F(u64, adjacent, address) \
  F(u64, successor, address) F(u32, rkey, key) F(u32, page_size, number) F(u32, length, number) \
  F(u32, beyond, number) F(u8, into_mr, boolean) F(u8, equals_adjacent, boolean) \
  F(u8, equals_successor, boolean)
#define RT_WORK(F) F(u64, qp, address) F(u64, wr_id, address) F(u32, length, number) \
  F(u32, key, key) F(u8, side, side) F(u8, opcode, wr_opcode)
#define RT_FIELDS_post(F) RT_WORK(F) F(s32, result, error)
#define RT_FIELDS_completion(F) RT_WORK(F) F(u32, status, wc_status) F(u32, vendor_err, hex)
#define RT_FIELDS_pool_empty(F) F(u64, qp, address) F(u32, in_use, number) F(u32, rw_pool, boolean)
// One step of a fast-registration MR's past, which happened at `at_ns`. Sent ahead of an error.
#define RT_FIELDS_key_step(F) F(u64, mr, address) F(u64, device, address) F(u64, at_ns, number) \
  F(u64, iova, address) F(u32, length, number) F(u32, key, key) F(u32, qp_num, qp_num) \
  F(u32, action, key_action) F(u32, access, access)
// What rxe holds at the index of a key.
#define RT_KEY_HOLDER(F) F(u64, mr, address) F(u64, mr_pd, address) F(u64, mr_iova, address) \
  F(u64, mr_length, number) F(u32, mr_lkey, key) F(u32, mr_rkey, key) F(u32, mr_access, access) \
  F(u8, mr_valid, boolean) F(u8, holder, key_holder)
// rxe's responder refuses a packet. `payload` counts the message up to and including this packet.
// With --light the packet is gone: its opcode is unknown, and `payload` is 0.
#define RT_FIELDS_nak(F) F(u64, qp, address) F(u64, iova, address) F(u32, length, number) \
  F(u32, rkey, key) F(u32, payload, number) F(u8, syndrome, hex) F(u8, packet_opcode, hex) \
  RT_KEY_HOLDER(F)
#define RT_FIELDS_invalidate(F) F(u64, qp, address) F(u32, key, key) F(s32, result, error) \
  RT_KEY_HOLDER(F)
// The driver gives a QP up, over an error or because it was told to.
#define RT_FIELDS_qp_dropped(F) F(u64, qp, address)
#define RT_FIELDS_cq_full(F) F(u64, cq, address) F(u64, qp, address) F(u32, capacity, number)
// What the device's ops have seen of a QP. `whole` says that counting began at its creation.
// A send that was posted at `good_post_ns` has completed without an error. `of_rings`: the four
// counts are the positions in the driver's queues, with unsignaled sends, and the rest is unknown.
#define RT_FIELDS_qp_counts(F) F(u64, qp, address) F(u64, signaled_sends, number) \
  F(u64, send_completions, number) F(u64, recvs, number) F(u64, recv_completions, number) \
  F(u32, flushes, number) F(u32, errors, number) F(u32, post_failures, number) \
  F(s32, last_post, error) F(u32, last_invalidated, key) F(u32, whole, boolean) \
  F(u32, occasion, occasion) F(u64, good_post_ns, number) F(u32, of_rings, boolean)
// The `_cq` counts are this QP's entries that nobody has polled; a CQ for both is the send CQ.
#define RT_FIELDS_rxe_queues(F) F(u64, qp, address) F(u32, state, qp_state) \
  F(u32, dest_qp_num, qp_num) F(u32, sq_size, number) F(u32, sq_used, number) \
  F(u32, sq_unsent, number) F(u32, rq_size, number) F(u32, rq_used, number) \
  F(u32, in_send_cq, number) F(u32, flushes_in_send_cq, number) F(u32, in_recv_cq, number) \
  F(u32, flushes_in_recv_cq, number) F(u32, unscanned, number) F(u32, occasion, occasion)
// nvme-rdma waits for two completions a command, the send's and the reply's; `awaited` are left.
#define RT_FIELDS_command_timeout(F) F(u64, ctrl, address) F(u64, qp, address) F(u32, qid, number) \
  F(u32, tag, number) F(u32, opcode, hex) F(u32, fabrics_type, hex) F(u32, awaited, number) \
  F(u32, state, ctrl_state)

// ---- Adapters ----

// It names the one object that it is about; none for an event of the device or of its port.
#define RT_FIELDS_async_event(F) F(u64, qp, address) F(u64, cq, address) F(u64, srq, address) \
  F(u64, device, address) F(u32, async_event, async_event) F(u32, port, number)
// `command` is the driver's id in its upper half, and the opcode in its lower. `adapter` is a PCI
// address. Outside any other call, a command is passed on only once it has failed or is slow, which
// is `held_ns` after it began.
#define RT_FIELDS_firmware_command(F) F(u64, held_ns, number) F(char16, adapter, word) \
  F(u32, command, firmware_command) F(u32, by_process, boolean)
// The return of that call. It took `waited_ns` until the adapter had the command; 0 if unknown.
#define RT_FIELDS_firmware_answer(F) F(u64, waited_ns, number) F(s32, result, error) \
  F(u32, status, hex) F(u32, syndrome, hex)
// What the adapter's own queues hold of the request whose completion has just failed.
#define RT_FIELDS_failed_request(F) F(u64, qp, address) F(u64, iova, address) \
  F(u32, length, number) F(u32, key, key) F(u16, index, number) F(u8, side, side) \
  F(u8, opcode, wr_opcode) F(u8, syndrome, hex) F(u8, hardware_syndrome, hex)
#define RT_FIELDS_srq_post(F) F(u64, srq, address) F(u64, pd, address) F(s32, result, error)

// ---- The network ----

// What one source knows of a QP's way; the rest is zero. `mtu` is the payload of a packet.
// The ports are TCP's. `retry_cnt` holds a value if `timeout` does.
#define RT_FIELDS_qp_path(F) F(u64, qp, address) F(bytes16, source, ip) F(bytes16, destination, ip) \
  F(char16, interface, prose) F(u32, interface_mtu, number) F(u32, mtu, number) \
  F(u16, source_port, number) F(u16, destination_port, number) F(u8, timeout, number) \
  F(u8, retry_cnt, number)
// The QP sends a packet of `payload` bytes again: after `waited_ns` without an answer, or at once
// if that is 0. `position` is the PSN or TCP sequence number that it is stuck at, and `sent` counts
// packets, in 24 bits. `overtaken`: the peer has acknowledged a later packet.
#define RT_FIELDS_resend(F) F(u64, qp, address) F(u64, waited_ns, number) F(u32, position, number) \
  F(u32, sent, number) F(u32, payload, number) F(u8, opcode, wr_opcode) F(u8, overtaken, boolean)
// The QP got a packet ahead of its turn.
#define RT_FIELDS_gap(F) F(u64, qp, address)
// What the core last heard of it; the driver is not asked.
#define RT_FIELDS_port(F) F(u64, device, address) F(u32, port, number) F(u32, state, port_state)
#define RT_FIELDS_link(F) F(char16, interface, prose) F(u32, mtu, number) F(u8, up, boolean) \
  F(u8, carrier, boolean)
#define RT_FIELDS_ip_address(F) F(bytes16, ip, ip) F(u8, present, boolean)
// An iWARP QP ends its connection over an error, in the numbers of RFC 5040. If a receive was being
// filled, it had `room` bytes, and the message at least `message`.
#define RT_FIELDS_terminate(F) F(u64, qp, address) F(u8, layer, number) F(u8, error_type, number) \
  F(u8, code, number) F(u32, room, number) F(u32, message, number)
// A request has failed over this buffer of its own. `written`: data was to go into it.
#define RT_FIELDS_local_key(F) F(u64, qp, address) F(u64, iova, address) F(u32, length, number) \
  F(u32, key, key) F(u8, written, boolean) RT_KEY_HOLDER(F)

// ---- Protocols that need no events of their own. `module` tells which. ----

// `service` is what it is connected to, and `number` what the kernel's log calls it, if anything.
#define RT_FIELDS_session(F) F(u64, session, address) F(char16, module, word) \
  F(u32, number, number) F(u8, live, boolean) F(char224, service, nqn)
#define RT_FIELDS_channel(F) F(u64, qp, address) F(u64, session, address) F(u64, cm_id, address)
#define RT_FIELDS_session_call(F) F(u64, session, address) F(u8, after_error, boolean)
// The request is named by `command`, or else by `opcode`.
#define RT_FIELDS_request_timeout(F) F(u64, session, address) F(u64, qp, address) \
  F(char32, command, word) F(u32, opcode, hex) F(u32, tag, number) F(u32, channel, number)

// ---- What a splat is read with ----

// An id of rdma_cm, iw_cm or ib_cm was made or destroyed. The hook tells which.
#define RT_FIELDS_cm_id(F) F(u64, id, address)
// Where a frame lies in the source: one "FUNCTION FILE:LINE" a line, the innermost first. `member`
// is what a NULL dereference there was after. `module` is empty for vmlinux.
#define RT_FIELDS_source(F) F(u64, offset, hex) F(text, module, word) F(text, symbol, word) \
  F(text, places, word) F(text, member, word)

// ---- Timed requests. They are summed up in the kernel, and read in rounds. ----

// The requests that began in this round, those that are `open` at its end, and the slowest of those
// that ended in it.
#define RT_FIELDS_traffic(F) F(u64, qp, address) F(u64, requests, number) F(u64, bytes, number) \
  F(u64, oldest_at_ns, number) F(u64, slowest_at_ns, number) F(u64, slowest_ns, number) \
  F(u32, slowest_length, number) F(u32, open, number) F(u32, stage, stage)
// That many ended in this round after `about_ns`, give or take a sixteenth.
#define RT_FIELDS_latency(F) F(u64, qp, address) F(u64, about_ns, number) F(u32, requests, number) \
  F(u32, stage, stage)
// Ends a round. The first only starts one.
#define RT_FIELDS_round(F)

#define RT_EVENTS(E) \
  E(1, schema, Schema) E(2, environment, Environment) E(3, symbol, Symbol) E(4, setting, Setting) \
  E(5, probe, Probe) E(6, module, Module) E(7, log, Log) E(8, clock, Clock) E(9, tick, Tick) \
  E(10, loss, Loss) E(11, hits, Hits) E(12, end, End) E(13, stack, Stack) \
  E(14, unreturned, Unreturned) E(15, inventory, Inventory) E(16, holder, Holder) \
  E(17, driver_op, DriverOp) E(18, driver_resource, DriverResource) \
  E(19, device, Device) E(20, pd, Pd) E(21, cq, Cq) E(22, qp, Qp) E(23, mr, Mr) E(24, gone, Gone) \
  E(25, nvme_ctrl, NvmeCtrl) E(26, nvme_queue, NvmeQueue) E(27, nvmet_queue, NvmetQueue) \
  E(28, call, Call) E(29, result, Result) E(30, alloc_mr, AllocMr) E(31, mr_pool, MrPool) \
  E(32, create_qp, CreateQp) E(33, modify_qp, ModifyQp) E(34, transition, Transition) \
  E(35, reg_mr, RegMr) E(36, rereg_mr, ReregMr) E(37, cm_call, CmCall) E(38, cm_event, CmEvent) \
  E(39, ctrl_state, CtrlState) E(40, property_set, PropertySet) E(41, ctrl_queue, CtrlQueue) \
  E(42, srp_target, SrpTarget) \
  E(43, mapping, Mapping) E(44, set_page, SetPage) E(45, page_copy, PageCopy) E(46, post, Post) \
  E(47, completion, Completion) E(48, pool_empty, PoolEmpty) E(49, key_step, KeyStep) \
  E(50, nak, Nak) E(51, invalidate, Invalidate) E(52, cq_full, CqFull) E(53, qp_counts, QpCounts) \
  E(54, rxe_queues, RxeQueues) E(55, command_timeout, CommandTimeout) \
  E(56, test_result, TestResult) E(57, cut, Cut) E(58, qp_dropped, QpDropped) \
  E(59, async_event, AsyncEvent) E(60, firmware_command, FirmwareCommand) \
  E(61, firmware_answer, FirmwareAnswer) E(62, failed_request, FailedRequest) \
  E(63, srq_post, SrqPost) \
  E(64, qp_path, QpPath) E(65, resend, Resend) E(66, gap, Gap) E(67, link, Link) \
  E(68, ip_address, IpAddress) E(69, terminate, Terminate) E(70, local_key, LocalKey) \
  E(71, session, Session) E(72, channel, Channel) E(73, session_call, SessionCall) \
  E(74, request_timeout, RequestTimeout) E(75, cm_id, CmId) E(76, source, Source) \
  E(77, traffic, Traffic) E(78, latency, Latency) E(79, round, Round) E(80, port, Port)

#define RT_DECLARE_FIELD(type, name, meaning) rt_##type name;
#define RT_DECLARE_EVENT(id, name, Name) \
  enum { RT_EVENT_##name = id }; \
  struct rt_##name##_event { struct rt_header header; RT_FIELDS_##name(RT_DECLARE_FIELD) };
RT_EVENTS(RT_DECLARE_EVENT)
// clang-format on
// NOLINTEND(modernize-*, bugprone-macro-parentheses)
