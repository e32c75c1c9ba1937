# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Two nights of the same tests, the second on a device with few MRs."""

import json

from support import on, rdmatrace, record

NIGHT = """
    lab as-test lab/001 device 'lab connect -i 1 && lab disconnect'
    lab as-test lab/002 device 'lab connect && lab disconnect'
    true
"""


@on(full=["6.12"])
def test_compare_names_the_test_the_limit_and_the_call(guest):
    guest.run("lab up")
    good = record(guest, NIGHT)
    guest.run("lab fault mr_limit=200")
    bad = record(guest, NIGHT)
    print(rdmatrace("compare", good.path, bad.path).stdout)
    done = rdmatrace("compare", good.path, bad.path, "--json")
    assert done.returncode == 1
    result = json.loads(done.stdout)
    assert result["tests"] == [
        {"test": "lab/002", "variant": "device", "good": "pass", "bad": "fail"}]
    assert [(one["change"], one["kind"], one["tests"]) for one in result["findings"]] == [
        ("came", "mr-pool-failure", ["lab/002"])]
    call = result["calls"][0]
    assert (call["test"], call["function"], call["result"]) == ("lab/002", "ib_alloc_mr", "ENOMEM")
    assert [row["bad"] for row in result["environment"] if row["key"] == "max_mr"] == [["200"]]
    assert rdmatrace("compare", bad.path, good.path).returncode == 0
