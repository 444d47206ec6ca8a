"""Overlapping faults, long outages and large fleets, through the command."""
import json
import resource

import pytest

from result_files import read_rows

ONE_GPU = {"model": "Llama-3.1-8B", "platform": "h100-sxm"}


def run(ks, keys, *flags, **options):
    return ks.json("run", ks.write("d.yaml", json.dumps(ONE_GPU | keys)), *flags, **options)


def address_space(kib):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (kib << 10, kib << 10))


@pytest.mark.parametrize("faults, completed", [
    ([{"at": "1s", "gpu": "node0-gpu0", "factor": 0.5, "duration": "5s"}, {"at": "3.5s", "node": "node0"}], 4),
    ([{"at": "2.5s", "gpu": "node0-gpu0", "duration": "5s"},
      {"at": "5.5s", "gpu": "node0-gpu0", "duration": "10s"}], 17),
    ([{"at": "2.5s", "node": "node0", "duration": "13s"}, {"at": "5.5s", "gpu": "node0-gpu0", "duration": "2s"}], 17),
])
def test_the_end_of_a_fault_undoes_only_that_fault(ks, faults, completed):
    workload = {"rate": 1, "arrivals": "even", "requests": 30, "output_tokens": 8}
    assert run(ks, {"retries": 0, "workload": workload, "faults": faults})["completed"] == completed


@pytest.mark.parametrize("load, faults", [
    ({"concurrency": 1024}, [{"at": "1s", "gpu": "node0-gpu0", "duration": "38s"}]),
    ({"concurrency": 300, "timeout": "1s", "output_tokens": 1000}, []),
    ({"concurrency": 4, "input_tokens": 200_000}, []),
])
def test_a_timed_closed_loop_whose_clock_advances_is_run_to_its_end(ks, load, faults):
    summary = run(ks, {"workload": {"duration": "40s"} | load, "faults": faults})
    assert summary["failed"] + summary["rejected"] > 10_000
    assert summary["duration"] > 39


def test_500_replicas_run_under_a_limit_on_address_space(ks):
    keys = {"replicas": 500, "workload": {"requests": 1000, "rate": 2500, "output_tokens": 4}}
    assert run(ks, keys, preexec_fn=address_space(1_000_000))["completed"] == 1000


def test_200_services_run_under_a_limit_on_address_space(ks):
    services = [{"name": f"s{index}", "model": "Llama-3.2-1B", "workload": {"requests": 1, "rate": 1}}
                for index in range(200)]
    file = ks.write("d.yaml", json.dumps({"platform": "h100-sxm", "services": services}))
    assert ks.json("run", file, preexec_fn=address_space(2_000_000))["completed"] == 200


def test_too_little_address_space_is_named(ks):
    keys = {"replicas": 4000, "workload": {"requests": 1, "rate": 1}}
    assert "ulimit -v" in run(ks, keys, status=2, preexec_fn=address_space(1_000_000))["error"]


@pytest.mark.parametrize("source, flows", [
    ({"type": "poisson", "from": "node*-gpu*", "to": "node*-gpu*", "rate": 100, "count": 20}, 20),
    ({"type": "incast", "from": "node*-gpu*", "to": "node0-gpu0"}, 1599),
    ({"type": "all-reduce", "hosts": "node*-gpu*"}, 1),
])
def test_traffic_among_1600_gpus_lists_no_pairs(ks, source, flows):
    keys = {"platform": {"device": "h100-sxm", "nodes": 200}, "workload": {"requests": 5, "rate": 4},
            "traffic": [source | {"size": "1MB"}]}
    run(ks, keys, "--out", "out", preexec_fn=address_space(300_000))
    rows = read_rows(ks.folder / "out" / "flows.csv")
    assert len(rows) == flows and all(row["from"] != row["to"] for row in rows)
