"""The exchange between experts, as `explain`, `run`, `validate` and `calibrate` show it."""
import json

import pytest
import yaml

from result_files import read_rows

HEADER = "op,dtype,ranks,tokens,hidden,top_k,experts,gpus_per_node,sms,latency_us,source,kernel\n"
SGLANG = {"name": "sglang", "tp_size": 16, "dp_size": 16, "enable_dp_attention": True, "ep_size": 16,
          "all_to_all": "deepep_low_latency"}
TRTLLM = {"name": "trtllm", "tensor_parallel_size": 16, "enable_attention_dp": True, "moe_expert_parallel_size": 16}


def deployment(ks, platform="gb200", base=SGLANG, **keys):
    engine = {**base, "max_model_len": 4096, **keys}
    workload = {"requests": 64, "concurrency": 64, "input_tokens": 128, "output_tokens": 8}
    return ks.write("wide.yaml", yaml.safe_dump(
        {"model": "deepseek-ai/DeepSeek-R1", "platform": platform, "engine": engine, "workload": workload}))


def step(ks, *arguments, **keys):
    return ks.json("explain", deployment(ks, *arguments, **keys), "--decode", "128x1024")


def codes(result):
    return {warning["code"] for warning in result["warnings"]}


def test_an_all_to_all_beats_gathering_and_a_rack_beats_infiniband(ks):
    rack, gathered, nodes = step(ks), step(ks, all_to_all="gather"), step(ks, "b200")
    assert [line["name"] for line in rack["collectives"]] == ["dispatch (EP)", "combine (EP)"]
    assert rack["communication_ms"] < gathered["communication_ms"]
    assert 2 * rack["communication_ms"] < nodes["communication_ms"]
    assert "wide_experts" in codes(gathered) - codes(rack)
    assert "exchange_unmeasured" in codes(rack) - codes(nodes)


@pytest.mark.parametrize("platform, algorithm", [("gb300", "nvlink_one_sided"), ("b300", "ring")])
def test_tensorrt_chooses_by_the_nvlink_domain(ks, platform, algorithm):
    lines = step(ks, platform, TRTLLM)["collectives"]
    assert {line["algorithm"] for line in lines} == {algorithm}


def test_an_nvlink_exchange_between_domains_is_refused(ks):
    path = deployment(ks, "b200", TRTLLM, all_to_all="nvlink_two_sided")
    assert "one NVLink domain" in ks("explain", path, status=2).stderr


@pytest.mark.parametrize("overlap", ["single-batch", "two-batch"])
def test_overlap_hides_communication_and_the_parts_add_up(ks, overlap):
    plain, hidden = step(ks, "b200"), step(ks, "b200", comm_overlap=overlap)
    assert hidden["communication_ms"] < plain["communication_ms"]
    assert sum(line["time_ms"] for line in hidden["collectives"]) == pytest.approx(
        hidden["communication_ms"] + hidden["hidden_communication_ms"])
    assert ("overlap_unmeasured" in codes(hidden)) == (overlap == "two-batch")
    assert (hidden["compute_ms"] > 1.05 * plain["compute_ms"]) == (overlap == "two-batch")


def test_the_timeline_shows_the_exchange_its_overlap_and_drafting(ks):
    path = deployment(ks, comm_overlap="single-batch", speculative={"method": "mtp", "draft_tokens": 2})
    assert ks.json("explain", path)["drafting_ms"] > 0
    ks("run", path, "--out", "out", "--timeline", "0:10")
    names = {event["name"] for event in json.loads((ks.folder / "out" / "timeline.json").read_text())["traceEvents"]}
    assert {"dispatch", "combine", "draft_dispatch", "communication under kernels"} <= names


def test_kv_transfers_slow_the_exchange_on_infiniband_more_than_in_a_rack(ks):
    def run(name, *options):
        return ks.json("run", ks.root / "deployments" / f"{name}.yaml", *options)

    rack, nodes = run("wide-experts"), run("wide-experts-b200")
    assert rack["mean_tpot_ms"] < nodes["mean_tpot_ms"]
    assert nodes["mean_tpot_ms"] > 1.002 * run("wide-experts-b200", "--set", "network=analytic")["mean_tpot_ms"]
    # The rack's TPOT moves more with which rank gets which request than with contention, so compare that itself.
    assert nodes["step_time_s"]["contention"] > 3 * rack["step_time_s"]["contention"] > 0


def sweep(ks, tokens):
    """Twice as slow as any shipped kernel: 60 us, then a quarter of NVLink's rate."""
    rows = [f"combine,bf16,8,{count},4096,8,128,8,0,{60 + count * 7 * 8192 / 112.5e3},mine,deepep_low_latency\n"
            for count in tokens]
    return ks.write("h200-sxm/all_to_all.csv", HEADER + "".join(rows))


def test_a_calibration_predicts_sizes_that_it_has_not_seen(ks):
    ks("calibrate", sweep(ks, [1, 4, 16, 64, 256, 1024]), "--out", "mine.yaml")
    path = sweep(ks, [2, 32, 512])
    ks("validate", path, "--max-error", "time=5", status=1)
    ks("validate", path, "--max-error", "time=5", "--set", "platform.calibration=mine.yaml")


@pytest.mark.parametrize("good, bad, words", [
    ("deepep_low_latency", "pplx", "pplx"), ("combine", "send", "send"), ("bf16", "int7", "int7"),
    (",8,128,", ",200,128,", "top_k"), (",128,8,", ",128,3,", "gpus_per_node")])
def test_a_bad_row_is_named(ks, good, bad, words):
    path = sweep(ks, [1])
    path.write_text(HEADER + path.read_text().removeprefix(HEADER).replace(good, bad))
    error = ks("validate", path, status=2).stderr
    assert words in error and "all_to_all.csv:2" in error


def test_the_shipped_constants_were_within_target_on_rows_left_out(ks):
    errors = yaml.safe_load((ks.root / "predictors" / "fitted" / "engine_collectives.yaml").read_text())["errors"]
    kept = [entry for entry in errors if entry["left_out"] != "each generation"]
    assert kept and all(entry["median_percent"] <= (20 if "deepep" in entry["data"] else 6) for entry in kept)


def test_the_shipped_constants_match_a_racks_kernels(ks, data):
    ks("validate", data / "frontier" / "kernels" / "gb200" / "all_to_all.csv", "--max-error", "time=6", "--out", "out")
    assert all(bool(row["refused"]) == (row["sms"] not in ("0", "20")) for row in read_rows(ks.folder / "out/rows.csv"))
