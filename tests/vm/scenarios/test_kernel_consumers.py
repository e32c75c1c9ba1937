# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Bad keys and failed requests of nvme itself, seen through the device's ops."""

import pytest
from support import on, record, sample

READ = "dd if=$(lab disk) of=/dev/null bs=8k count=1 iflag=direct"


def provoke(guest, fault):
    """Two good reads give the MRs a history; error recovery then retries the bad one."""
    guest.run("lab up && lab fault clear=1 && lab connect --reconnect-delay 1")
    return record(guest, f"taskset -p 1 $$; {READ}; {READ}; lab fault {fault}; {READ}")


@on("6.12/siw", full=["6.12", "6.1"])
def test_error_completion(guest):
    struck = f"fail_completions=1; until [ $(lab fault fail_completions) = 0 ]; do {READ}; done"
    facts = provoke(guest, struck).only("completion-error")["facts"]
    assert (facts["status"], facts["vendor_err"]) == ("RETRY_EXC_ERR", "0x81")
    assert (facts["opcode"], facts["length"], facts["controller"]) == ("SEND", 64, "nvme0")
    assert facts["flushes"] > 0


@on("6.12/siw", "6.12", full=["6.1"])
def test_failed_registration_shows_the_history(guest, kernel):
    facts = provoke(guest, "bad_reg_index=1").only("completion-error")["facts"]
    assert (facts["opcode"], facts["meaning"]) == ("REG_MR", "registration-failed")
    # The driver's own probe tells, which no skipped poll can hide: only it sees the damaged key.
    # 6.1's rxe hides no error, so there the completion tells, with the key as it was posted.
    damaged = int(facts["key"], 16) >> 8 != int(facts["history"][-1]["key"], 16) >> 8
    assert damaged == (kernel != "6.1")
    assert [step["action"] for step in facts["history"]].count("registered") >= 2


@pytest.mark.parametrize("fault, reason", [
    pytest.param("bad_reg_key=1", "reregistered", marks=sample("stale-rkey.fast-registration")),
    ("bad_remote_inv=1", "invalidation-failed"),
    ("other_remote_inv=1", "invalidation-mismatch"),
])
@on("6.12", full=["6.1"])
def test_fast_registration_keys(guest, fault, reason):
    facts = provoke(guest, fault).only("stale-rkey")["facts"]
    assert (facts["reason"], facts["controller"]) == (reason, "nvme0")
    assert facts["rkey"] != facts["current_rkey"] is not None


@on("6.12/siw", full=["6.12"])
@sample("post-failed.refused")
def test_refused_post(guest):
    """nvme logs each refusal, so even one that it gets over is a finding."""
    facts = provoke(guest, "refuse_commands=3").only("post-failed")["facts"]
    assert (facts["errno"], facts["side"], facts["controller"]) == ("ENOMEM", "send", "nvme0")
    report = record(guest, f"""
        lab fault refuse_commands=1000000; {READ} &>/dev/null &
        lab until sh -c '[ $(lab fault refuse_commands) -lt 999990 ]'
        """)
    facts = report.only("post-failed")["facts"]
    assert (facts["errno"], facts["side"]) == ("ENOMEM", "send") and facts["failed_posts"] > 1
