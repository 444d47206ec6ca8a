"""Each engine's order of events, the API server and the pipeline rules, through the command."""
import json

import pytest

from result_files import read_rows


def run(ks, *options, **keys):
    document = {"model": "meta-llama/Llama-3.1-8B", "platform": {"device": "h100-sxm"}} | keys
    return ks.json("run", ks.write("d.json", json.dumps(document)), *options)


def trace(*rows):
    return {"trace": [{"arrival_s": at, "input_tokens": tokens, "output_tokens": out} for at, tokens, out in rows]}


def test_a_burst_reaches_the_scheduler_in_its_own_order(ks):
    run(ks, "--out", "out", engine={"max_num_seqs": 1}, workload=trace((0, 8000, 2), (0, 4000, 2), (0, 10, 2)))
    times = [float(row["ttft_s"]) for row in read_rows(ks.folder / "out/requests.csv")]
    assert times == sorted(times)


def test_a_saturated_api_server_is_named_and_more_processes_cure_it(ks):
    keys = {"predictor": {"host": {"request_work": "10ms"}},
            "workload": {"requests": 600, "rate": 150, "input_tokens": 16, "output_tokens": 4}}
    one = run(ks, **keys)
    assert one["bottleneck"]["code"] == "api_server" and one["capacity"] == pytest.approx(100, rel=0.05)
    four = run(ks, engine={"api_server_count": 4}, **keys)
    assert four["bottleneck"]["code"] != "api_server" and four["mean_ttft_ms"] < one["mean_ttft_ms"] / 10


@pytest.mark.parametrize("name", ["vllm", "sglang", "trtllm"])
def test_a_stream_interval_widens_the_gaps_and_keeps_tpot(ks, name):
    summary = run(ks, engine={"name": name, "stream_interval": 10}, workload=trace((0, 100, 200)))
    assert summary["median_itl_ms"] == pytest.approx(10 * summary["mean_tpot_ms"], rel=0.02)
    assert summary["provenance"][name]


@pytest.mark.parametrize("name", ["vllm", "sglang", "trtllm"])
def test_only_sglang_waits_for_room_in_the_decode_pool_before_it_prefills(ks, name):
    pools = [{"role": "prefill"}, {"role": "decode", "engine": {"max_num_seqs": 1}}]
    summary = run(ks, engine={"name": name}, pools=pools, workload=trace(*[(0, 100, 200)] * 12))
    parts = summary["ttft_parts_ms"]
    assert summary["completed"] == 12 and summary["mean_ttft_ms"] > 4 * 200 * summary["mean_tpot_ms"]
    assert (parts["queue"] > summary["mean_ttft_ms"] / 3) == (name == "sglang")


def test_tensorrt_llm_rejects_a_prompt_that_no_step_holds(ks):
    summary = run(ks, engine={"name": "trtllm", "max_num_tokens": 1000}, workload=trace((0, 1001, 2), (0, 1000, 2)))
    assert (summary["rejected"], summary["completed"]) == (1, 1)


def test_requests_past_the_queue_limit_are_rejected(ks):
    engine = {"version": "0.29.0", "max_num_seqs": 1, "max_num_queued_reqs": 3}
    summary = run(ks, engine=engine, workload=trace((0, 10, 500), *[(0.5, 10, 2)] * 10))
    assert (summary["rejected"], summary["completed"]) == (7, 4)


def pipeline(ks, version, workload, **more):
    engine = {"version": version, "pipeline_parallel_size": 4, "max_model_len": 70000} | more
    return run(ks, model="Llama-3.1-70B", engine=engine, workload=workload)


@pytest.mark.parametrize("version, overlaps", [("0.14.0", True), ("0.15.0", True), ("0.19.0", False), ("0.25.0", True)])
def test_stages_overlap_in_most_releases(ks, version, overlaps):
    load = {"requests": 128, "concurrency": 32, "input_tokens": 8192, "output_tokens": 128}
    overlapped = pipeline(ks, "0.19.0", load, async_scheduling=False)["output_throughput"]
    share = pipeline(ks, version, load)["output_throughput"] / overlapped
    assert 0.8 < share < 1.25 if overlaps else share < 0.45


def test_the_chunks_of_a_long_prompt_overlap_from_0_20(ks):
    load = {"requests": 2, "concurrency": 1, "input_tokens": 65536, "output_tokens": 2}
    assert pipeline(ks, "0.21.0", load)["mean_ttft_ms"] < 0.45 * pipeline(ks, "0.19.0", load)["mean_ttft_ms"]


@pytest.mark.parametrize("version, failed", [("0.16.0", 0), ("0.17.0", 1)])
def test_a_lost_kv_transfer_fails_its_request_from_0_17(ks, version, failed):
    platform = {"device": "h100-sxm", "nodes": 2, "gpus_per_node": 1, "nic_bandwidth": "1Gb/s"}
    summary = run(ks, platform=platform, engine={"version": version}, pools=[{"role": "prefill"}, {"role": "decode"}],
                  workload=trace((0, 4000, 2)), faults=[{"at": "1s", "gpu": "node0-gpu0", "type": "fail"}])
    assert (summary["failed"], summary["completed"]) == (failed, 1 - failed)


def test_a_request_lost_in_both_pools_is_served_once(ks):
    platform = {"device": "h100-sxm", "gpus_per_node": 2}
    fault = {"at": "100ms", "gpu": "node0-gpu*", "type": "fail", "duration": "100ms"}
    run(ks, "--out", "out", platform=platform, engine={"name": "sglang"}, faults=[fault], retries=5,
        pools=[{"role": "prefill"}, {"role": "decode"}], workload=trace((0, 30000, 50)))
    [row] = read_rows(ks.folder / "out/requests.csv")
    assert row["status"] == "completed" and int(row["retries"]) == 2
    assert float(row["e2e_s"]) - float(row["ttft_s"]) > 49 * 0.003


@pytest.mark.parametrize("engine", [{"version": "0.25.0"}, {"name": "sglang"}])
def test_a_decode_pool_takes_only_the_window_of_windowed_layers(ks, engine):
    summary = run(ks, model="gemma-3-27b-it", engine=engine, pools=[{"role": "prefill"}, {"role": "decode"}],
                  workload=trace((0, 30000, 5)))
    layer_bytes = 2 * 16 * 128 * 2
    assert summary["completed"] == 1 and summary["kv_transfer_bytes"] == layer_bytes * (10 * 30000 + 52 * 1024)


def test_retries_are_not_blamed_on_the_api_server(ks):
    summary = run(ks, workload={"requests": 10, "rate": 10, "output_tokens": 8},
                  faults=[{"at": "100ms", "gpu": "node0-gpu0", "type": "fail", "duration": "900ms"}])
    assert summary["mean_ttft_ms"] > 300 and summary["ttft_parts_ms"]["admission"] < 30


def test_tensorrt_llms_token_budget_bounds_its_decodes(ks):
    engine = {"name": "trtllm", "speculative": {"draft_tokens": 3, "acceptance_rate": 0.5}}
    load = trace(*[(0, 2, 200)] * 64)
    steps = [run(ks, engine=engine | {"max_num_tokens": budget}, workload=load)["steps"] for budget in (64, 512)]
    assert steps[0] > 3 * steps[1]
