// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Every probe: H(id, name, module, options, "candidate symbols").
//
// Its programs are ENTER(name) and LEAVE(name) in MODULE.bpf.c. The first candidate that the
// kernel has is armed. The symbols of module `driver` come from each device's ops. Ids are stored
// in traces and never reused.
#pragma once

enum rt_hook_option {
  // Only the timing is used, so a clone with other arguments (.isra, .part) will do.
  RT_ANY_CLONE = 1,
  // Armed only where system pages are larger than 4 KiB, the smallest MR page that rxe offers.
  RT_LARGE_PAGES = 2,
  // A consumer's handler of QP events: armed only if the core has no place that all of them pass.
  RT_WITHOUT_QP_EVENT = 4,
  // Its calls are commands to an adapter's firmware.
  RT_FIRMWARE = 8,
  // Healthy I/O hits it. --light leaves it out, and --pin-modules takes it from bpf/pinned/.
  RT_IO_PATH = 16,
  // Armed only with --light, in place of those.
  RT_LIGHT = 32,
  // Armed only while requests are timed.
  RT_TIMING = 64,
};

// clang-format off
#define RT_HOOKS(H) \
  H(1, module_init, vmlinux, RT_ANY_CLONE, "do_init_module") \
  \
  H(2, device_add, ib_core, 0, "ib_cache_setup_one") \
  H(3, device_query, ib_core, 0, "ib_get_device_fw_str") \
  H(4, device_remove, ib_core, 0, "__ib_unregister_device") \
  H(5, device_gone, ib_core, 0, "ib_cache_cleanup_one") \
  H(6, object_add, ib_core, 0, "rdma_restrack_add") \
  H(7, object_del, ib_core, 0, "rdma_restrack_del") \
  H(8, object_commit_del, ib_core, 0, "rdma_restrack_commit_del") \
  H(9, alloc_mr, ib_core, 0, "ib_alloc_mr") \
  H(10, alloc_mr_integrity, ib_core, 0, "ib_alloc_mr_integrity") \
  H(11, dereg_mr, ib_core, 0, "ib_dereg_mr_user") \
  H(12, mr_pool_init, ib_core, 0, "ib_mr_pool_init") \
  H(13, mr_pool_destroy, ib_core, 0, "ib_mr_pool_destroy") \
  H(14, mr_pool_get, ib_core, RT_IO_PATH, "ib_mr_pool_get") \
  H(15, rw_init_mrs, ib_core, 0, "rdma_rw_init_mrs") \
  H(16, map_mr_sg, ib_core, RT_IO_PATH, "ib_map_mr_sg") \
  H(17, create_qp, ib_core, 0, "ib_create_qp_kernel ib_create_qp") \
  H(18, create_user_qp, ib_core, 0, "ib_create_qp_user") \
  H(19, modify_qp, ib_core, 0, "_ib_modify_qp") \
  H(20, check_transition, ib_core, 0, "ib_modify_qp_is_ok") \
  H(21, drain_qp, ib_core, 0, "ib_drain_qp") \
  H(22, drain_sq, ib_core, 0, "ib_drain_sq") \
  H(23, drain_rq, ib_core, 0, "ib_drain_rq") \
  H(24, destroy_qp, ib_core, 0, "ib_destroy_qp_user") \
  H(25, free_cq, ib_core, 0, "ib_free_cq") \
  \
  H(26, op_modify_qp, driver, 0, "") \
  H(27, op_destroy_qp, driver, 0, "") \
  H(28, op_drain_sq, driver, 0, "") \
  H(29, op_drain_rq, driver, 0, "") \
  H(30, op_dereg_mr, driver, 0, "") \
  H(31, op_reg_user_mr, driver, 0, "") \
  H(32, op_rereg_user_mr, driver, 0, "") \
  H(33, op_post_send, driver, RT_IO_PATH, "") \
  H(34, op_post_recv, driver, RT_IO_PATH, "") \
  H(35, op_poll_cq, driver, RT_IO_PATH, "") \
  \
  H(36, rxe_set_page, rdma_rxe, RT_LARGE_PAGES | RT_IO_PATH, "rxe_set_page rxe_mr_set_page") \
  H(37, rxe_mr_copy, rdma_rxe, RT_LARGE_PAGES | RT_IO_PATH, "rxe_mr_copy") \
  H(38, rxe_cq_post, rdma_rxe, RT_IO_PATH, "rxe_cq_post") \
  H(39, rxe_ack, rdma_rxe, RT_IO_PATH, "prepare_ack_packet") \
  H(40, rxe_invalidate_mr, rdma_rxe, RT_IO_PATH, "rxe_invalidate_mr") \
  \
  H(41, cm_event, rdma_cm, 0, "cma_cm_event_handler") \
  H(42, cm_resolve_addr, rdma_cm, 0, "rdma_resolve_addr") \
  H(43, cm_connect, rdma_cm, 0, "rdma_connect_locked") \
  H(44, cm_accept, rdma_cm, 0, "rdma_accept") \
  H(45, cm_reject, rdma_cm, 0, "rdma_reject") \
  H(46, cm_disconnect, rdma_cm, 0, "rdma_disconnect") \
  H(47, cm_destroy_id, rdma_cm, 0, "_destroy_id") \
  \
  H(48, nvme_state, nvme_core, 0, "nvme_change_ctrl_state") \
  H(49, nvme_delete, nvme_core, 0, "nvme_do_delete_ctrl") \
  H(50, nvme_stop, nvme_core, RT_ANY_CLONE, "nvme_stop_ctrl") \
  H(51, nvme_stop_keep_alive, nvme_core, RT_ANY_CLONE, "nvme_stop_keep_alive") \
  H(52, nvme_remove_namespaces, nvme_core, RT_ANY_CLONE, "nvme_remove_namespaces") \
  H(53, nvme_quiesce_io, nvme_core, RT_ANY_CLONE, "nvme_quiesce_io_queues nvme_stop_queues") \
  H(54, nvme_quiesce_admin, nvme_core, RT_ANY_CLONE, \
    "nvme_quiesce_admin_queue nvme_stop_admin_queue") \
  H(55, nvme_sync_io, nvme_core, RT_ANY_CLONE, "nvme_sync_io_queues") \
  H(56, nvme_cancel_io, nvme_core, RT_ANY_CLONE, "nvme_cancel_tagset") \
  H(57, nvme_cancel_admin, nvme_core, RT_ANY_CLONE, "nvme_cancel_admin_tagset") \
  H(58, nvme_disable, nvme_core, RT_ANY_CLONE, "nvme_disable_ctrl") \
  H(59, nvme_shutdown, nvme_core, RT_ANY_CLONE, "nvme_shutdown_ctrl") \
  H(60, nvme_remove_io_tags, nvme_core, RT_ANY_CLONE, "nvme_remove_io_tag_set") \
  H(61, nvme_remove_admin_tags, nvme_core, RT_ANY_CLONE, "nvme_remove_admin_tag_set") \
  H(62, nvme_uninit, nvme_core, RT_ANY_CLONE, "nvme_uninit_ctrl") \
  \
  H(63, nvme_property_set, nvme_fabrics, 0, "nvmf_reg_write32") \
  H(64, nvme_connect_admin, nvme_fabrics, 0, "nvmf_connect_admin_queue") \
  H(65, nvme_connect_io, nvme_fabrics, 0, "nvmf_connect_io_queue") \
  \
  H(66, nvme_create, nvme_rdma, RT_ANY_CLONE, "nvme_rdma_create_ctrl") \
  H(67, nvme_reset, nvme_rdma, 0, "nvme_rdma_reset_ctrl_work") \
  H(68, nvme_recover, nvme_rdma, 0, "nvme_rdma_error_recovery_work") \
  H(69, nvme_reconnect, nvme_rdma, 0, "nvme_rdma_reconnect_ctrl_work") \
  H(70, nvme_alloc_queue, nvme_rdma, 0, "nvme_rdma_alloc_queue") \
  H(71, nvme_cm_handler, nvme_rdma, 0, "nvme_rdma_cm_handler") \
  H(72, nvme_timeout, nvme_rdma, 0, "nvme_rdma_timeout") \
  H(73, nvme_free, nvme_rdma, 0, "nvme_rdma_free_ctrl") \
  \
  H(74, nvmet_wait_io, nvmet, RT_ANY_CLONE, "nvmet_sq_destroy") \
  H(75, nvmet_create_queue, nvmet_rdma, 0, "nvmet_rdma_create_queue_ib") \
  H(76, nvmet_release_queue, nvmet_rdma, 0, "nvmet_rdma_release_queue_work") \
  H(77, nvmet_free_buffers, nvmet_rdma, RT_ANY_CLONE, "nvmet_rdma_free_rsps") \
  H(78, nvmet_remove_port, nvmet_rdma, RT_ANY_CLONE, "nvmet_rdma_remove_port") \
  \
  H(79, srp_reconnect, ib_srp, 0, "srp_rport_reconnect") \
  H(80, srp_remove, ib_srp, 0, "srp_remove_work") \
  H(81, srp_resolve, ib_srp, RT_ANY_CLONE, "srp_new_rdma_cm_id") \
  H(82, srp_create_channel, ib_srp, RT_ANY_CLONE, "srp_create_ch_ib") \
  H(83, srp_login, ib_srp, RT_ANY_CLONE, "srp_connect_ch") \
  H(84, srp_free_channel, ib_srp, RT_ANY_CLONE, "srp_free_ch_ib") \
  H(85, srp_remove_host, scsi_transport_srp, RT_ANY_CLONE, "srp_remove_host") \
  H(86, scsi_remove_host, scsi_mod, RT_ANY_CLONE, "scsi_remove_host") \
  \
  H(87, rxe_qp_error, rdma_rxe, 0, "rxe_qp_error") \
  H(88, scsi_release_host, scsi_mod, RT_ANY_CLONE, "scsi_host_dev_release") \
  H(89, cm_bind, rdma_cm, 0, "rdma_bind_addr") \
  H(90, cm_listen, rdma_cm, 0, "rdma_listen") \
  H(91, siw_drop, siw, 0, "siw_qp_cm_drop") \
  \
  H(92, device_event, ib_core, 0, "ib_dispatch_event") \
  H(93, qp_event, ib_core, 0, "__ib_qp_event_handler") \
  H(94, uverbs_qp_event, ib_uverbs, RT_WITHOUT_QP_EVENT, "ib_uverbs_qp_event_handler") \
  H(95, uverbs_cq_event, ib_uverbs, 0, "ib_uverbs_cq_event_handler") \
  H(96, uverbs_srq_event, ib_uverbs, 0, "ib_uverbs_srq_event_handler") \
  H(97, nvme_qp_event, nvme_rdma, RT_WITHOUT_QP_EVENT, "nvme_rdma_qp_event") \
  H(98, nvmet_qp_event, nvmet_rdma, RT_WITHOUT_QP_EVENT, "nvmet_rdma_qp_event") \
  H(99, srp_qp_event, ib_srp, RT_WITHOUT_QP_EVENT, "srp_qp_event") \
  H(100, srpt_qp_event, ib_srpt, RT_WITHOUT_QP_EVENT, "srpt_qp_event") \
  H(101, iser_qp_event, ib_iser, RT_WITHOUT_QP_EVENT, "iser_qp_event_callback") \
  H(102, isert_qp_event, ib_isert, RT_WITHOUT_QP_EVENT, "isert_qp_event_callback") \
  H(103, siw_cq_event, siw, 0, "siw_cq_event") \
  \
  H(104, mlx4_cq_event, mlx4_ib, 0, "mlx4_ib_cq_event") \
  H(105, mlx5_cq_event, mlx5_ib, 0, "mlx5_ib_cq_event") \
  H(106, mlx5_srq_event, mlx5_ib, 0, "mlx5_ib_srq_event") \
  H(107, mlx5_command, mlx5_core, RT_FIRMWARE, "cmd_exec") \
  H(108, mlx5_command_slot, mlx5_core, 0, "cmd_work_handler") \
  H(109, bnxt_command, bnxt_re, RT_FIRMWARE, "bnxt_qplib_rcfw_send_message") \
  H(110, irdma_command, irdma, RT_FIRMWARE, "irdma_handle_cqp_op") \
  \
  H(111, op_post_srq_recv, driver, RT_IO_PATH, "") \
  H(112, op_rw_ctx_init, driver, RT_IO_PATH, "") \
  \
  H(113, mlx5_qp_event, mlx5_ib, 0, "mlx5_ib_qp_event") \
  \
  H(114, rxe_resend_timer, rdma_rxe, RT_IO_PATH, "retransmit_timer") \
  H(115, siw_modify, siw, 0, "siw_qp_modify") \
  H(116, siw_terminate, siw, 0, "siw_init_terminate") \
  \
  H(117, nfs_connect, rpcrdma, 0, "rpcrdma_xprt_connect") \
  H(118, nfs_disconnect, rpcrdma, 0, "rpcrdma_xprt_disconnect") \
  H(119, nfs_timeout, rpcrdma, 0, "xprt_rdma_timer") \
  H(120, nfs_destroy, rpcrdma, 0, "xprt_rdma_destroy") \
  H(121, nfsd_release, rpcrdma, RT_ANY_CLONE, "__svc_rdma_free svc_rdma_free") \
  \
  H(122, iser_bind, ib_iser, 0, "iscsi_iser_conn_bind") \
  H(123, iser_start, ib_iser, 0, "iscsi_iser_conn_start") \
  H(124, iser_stop, ib_iser, 0, "iscsi_iser_conn_stop") \
  H(125, iser_destroy, ib_iser, 0, "iscsi_iser_session_destroy") \
  H(126, iscsi_abort, libiscsi, 0, "iscsi_eh_abort") \
  H(127, isert_release, ib_isert, RT_ANY_CLONE, "isert_wait_conn") \
  H(128, srp_abort, ib_srp, 0, "srp_abort") \
  \
  H(129, cm_create_id, rdma_cm, RT_ANY_CLONE, "__rdma_create_id") \
  H(130, iw_create_id, iw_cm, 0, "iw_create_cm_id") \
  H(131, iw_destroy_id, iw_cm, 0, "destroy_cm_id iw_destroy_cm_id") \
  H(132, ib_create_id, ib_cm, RT_ANY_CLONE, "cm_alloc_id_priv ib_create_cm_id") \
  H(133, ib_destroy_id, ib_cm, 0, "cm_destroy_id ib_destroy_cm_id") \
  \
  H(134, status_text, ib_core, RT_LIGHT, "ib_wc_status_msg") \
  H(135, nvme_issue, nvme_rdma, RT_TIMING, "nvme_rdma_queue_rq") \
  H(136, nvme_complete, nvme_rdma, RT_TIMING, "nvme_rdma_complete_rq") \
  H(137, nvmet_execute, nvmet, RT_TIMING, "nvmet_check_transfer_len") \
  H(138, nvmet_respond, nvmet_rdma, RT_TIMING, "nvmet_rdma_queue_response") \
  H(139, srp_issue, ib_srp, RT_TIMING, "srp_queuecommand") \
  H(140, iscsi_issue, libiscsi, RT_TIMING, "iscsi_queuecommand") \
  H(141, scsi_complete, scsi_mod, RT_TIMING, "scsi_complete scsi_softirq_done") \
  H(142, nfs_issue, rpcrdma, RT_TIMING, "xprt_rdma_send_request") \
  H(143, nfs_complete, rpcrdma, RT_TIMING, "rpcrdma_complete_rqst")

#define RT_DECLARE_HOOK(id, name, module, options, symbols) RT_HOOK_##name = (id),
enum rt_hook { RT_HOOK_NONE, RT_HOOKS(RT_DECLARE_HOOK) RT_HOOK_COUNT };
// clang-format on
