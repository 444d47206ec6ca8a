"""`validate` and `calibrate` on tables of runs and of deployments. Every row is made up."""
import csv
import io
import json

import pytest
import yaml

MODEL = "meta-llama/Llama-3.1-8B"
ROW = {"device": "h100-sxm", "model": MODEL, "tp": 1, "input_tokens": 600, "output_tokens": 20, "concurrency": 4,
       "num_prompts": 12}
POOLS = {"mode": "disagg", "tp": "", "prefill_workers": 1, "prefill_tp": 1, "decode_workers": 1, "decode_tp": 1}
LOAD = {"concurrency": 4, "requests": 12, "input_tokens": 600, "output_tokens": 20}
DEPLOYMENT = {"model": MODEL, "platform": {"device": "h100-sxm"},
              "workload": {"requests": 30, "rate": 20, "input_tokens": {"uniform": [100, 3000]}, "output_tokens": 20}}


def write_table(ks, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({column: None for row in rows for column in row}))
    writer.writeheader()
    writer.writerows(rows)
    return ks.write("runs.csv", text.getvalue())


def validated(ks, *rows):
    report = ks.json("validate", write_table(ks, rows), "--out", "out")
    with (ks.folder / "out/rows.csv").open() as file:
        return report, list(csv.DictReader(file))


def predicted(row):
    return float(row["predicted_ttft_ms"]), float(row["predicted_tpot_ms"])


def run(ks, **keys):
    return ks.json("run", ks.write("server.json", json.dumps(DEPLOYMENT | keys)))


def means(ks, **keys):
    summary = run(ks, **({"workload": LOAD} | keys))
    return pytest.approx((summary["mean_ttft_ms"], summary["mean_tpot_ms"]))


@pytest.mark.parametrize("cells, engine", [
    ({"max_num_batched_tokens": 256, "max_num_seqs": 2}, {"max_num_batched_tokens": 256, "max_num_seqs": 2}),
    ({"engine": "sglang", "max_num_seqs": 2, "overlap_scheduler": "off", "stream_interval": 5},
     {"name": "sglang", "max_running_requests": 2, "disable_overlap_schedule": True, "stream_interval": 5}),
    ({"engine": "TensorRT-LLM", "max_num_seqs": 2, "cuda_graph_max_batch": 0},
     {"name": "trtllm", "max_batch_size": 2, "enforce_eager": True}),
])
def test_a_row_is_the_deployment_with_its_settings(ks, cells, engine):
    _, (row, plain) = validated(ks, ROW | cells, ROW | {"engine": cells.get("engine", "")})
    assert predicted(row) == means(ks, engine=engine) != predicted(plain)


def test_each_pool_takes_its_own_settings(ks):
    _, (row,) = validated(ks, ROW | POOLS | {"prefill_max_num_batched_tokens": 256, "decode_max_num_seqs": 1,
                                             "max_num_seqs": 8, "gpus_per_node": 1})
    assert predicted(row) == means(ks, platform={"device": "h100-sxm", "gpus_per_node": 1}, pools=[
        {"name": "prefill", "role": "prefill", "engine": {"max_num_batched_tokens": 256, "max_num_seqs": 8}},
        {"name": "decode", "role": "decode", "engine": {"max_num_seqs": 1}}])


def test_a_request_rate_is_a_stream_under_the_cap(ks):
    _, (paced, burst) = validated(ks, ROW | {"request_rate": 3, "warmup_requests": 8}, ROW | {"request_rate": "inf"})
    assert predicted(paced) == means(ks, workload=LOAD | {"rate": 3})
    assert predicted(burst) == means(ks)


def test_an_unknown_engine_or_device_refuses_its_row_alone(ks):
    report, rows = validated(ks, ROW | {"engine": "atom"}, ROW, ROW | {"device": "abacus"})
    assert "atom" in rows[0]["refused"] and "abacus" in rows[2]["refused"]
    assert report["answered"] == 1 and predicted(rows[1]) == means(ks)


def test_a_row_that_gives_only_its_layout_holds_its_prompts(ks):
    long = ROW | {"engine": "trtllm", "input_tokens": 9000}
    assert validated(ks, long, long | POOLS)[0]["refused"] == 0


def test_the_release_comes_from_the_version_the_image_or_the_date(ks):
    _, (old, *others, new) = validated(
        ks, ROW | {"engine_version": "0.9.0", "date": "2026-06-01"}, ROW | {"date": "2025-06-01"},
        ROW | {"image": "vllm-openai:v0.9.0-cu128", "date": "2026-06-01"}, ROW | {"date": "2026-06-01"})
    assert [predicted(row) for row in others] == [predicted(old)] * 2 and predicted(new) != predicted(old)


def test_a_suites_habits_fill_only_empty_cells(ks):
    old = ROW | {"engine_version": "0.10.2"}
    _, (habit, stated, overruled, plain) = validated(
        ks, old | {"suite": "InferenceX"}, old | {"overlap_scheduler": "on"},
        old | {"suite": "inferencex", "overlap_scheduler": "off"}, old)
    assert predicted(habit) == predicted(stated) != predicted(plain) == predicted(overruled)
    report, _ = validated(ks, ROW | {"suite": "nvidia", "ttft_ms": 50, "tpot_ms": 5})
    assert [report["metrics"][name]["count"] for name in ("ttft", "tpot")] == [0, 1]


def test_configurations_are_dealt_to_folds_by_their_number(ks):
    names = ["0000000b", "00000010", "ffffffffffffffffffff", "0A"]
    report, _ = validated(ks, *(ROW | {"config_id": name} for name in names))
    assert {group["label"]: group["rows"] for group in report["cuts"]["fold"]} == {"0": 2, "1": 2}
    assert {group["label"] for group in report["cuts"]["configuration"]} == set(names)
    text = ks("validate", "runs.csv").stdout
    assert "by fold" in text and "by configuration" not in text


@pytest.mark.parametrize("column", ["decode_max_num_seqs", "draft_tokens", "prefill_kv_free_fraction", "request_rate"])
def test_a_malformed_setting_names_its_line(ks, column):
    error = ks("validate", write_table(ks, [ROW | POOLS | {column: "many"}]), status=2).stderr
    assert "runs.csv:2" in error and column in error


@pytest.mark.parametrize("row, measured", [
    (ROW | {"model": "deepseek-ai/DeepSeek-R1", "device": "b200", "tp": 8, "engine": "sglang", "draft_tokens": 2},
     ["ttft_ms", "tpot_ms", "accept_length", "median_ttft_ms", "p99_tpot_ms", "output_tokens_per_s"]),
    ({"deployment": json.dumps(DEPLOYMENT)}, ["mean_ttft_ms", "median_tpot_ms", "output_throughput"]),
])
def test_blanking_the_measurements_changes_no_prediction(ks, row, measured):
    _, rows = validated(ks, row | dict.fromkeys(measured, 1.5), row)
    full, blank = ({column: cell for column, cell in row.items() if column.startswith("predicted_")} for row in rows)
    assert full == blank and all(full.values())


def test_a_deployment_is_scored_by_the_statistics_that_its_row_gives(ks):
    summary = run(ks)
    row = {"deployment": json.dumps(DEPLOYMENT), "source": "a", "trust": "high"}
    columns = ["mean_ttft_ms", "median_ttft_ms", "p99_ttft_ms", "mean_tpot_ms", "median_tpot_ms", "median_itl_ms",
               "output_throughput"]
    report, rows = validated(
        ks, row | {column: summary[column] for column in columns} | {"mean_ttft_ms": 1, "median_tpot_ms": 1},
        row | {column: summary[column] for column in ("mean_ttft_ms", "median_tpot_ms")},
        row | dict.fromkeys(columns, 1) | {"trust": "low"},
        *[row | {"deployment": json.dumps(DEPLOYMENT | {"model": "abacus"})}] * 2)
    assert [(name, error["count"]) for name, error in report["metrics"].items()] == [
        ("ttft", 2), ("tpot", 2), ("throughput", 1)]
    assert max(error["max"] for error in report["metrics"].values()) < 1e-6
    for column in columns:
        assert float(rows[2]["predicted_" + column]) == pytest.approx(summary[column])
    assert predicted(rows[1]) == pytest.approx((summary["median_ttft_ms"], summary["mean_tpot_ms"]))
    assert [refusal["rows"] for refusal in report["refusals"]] == [2]
    assert {"source", "category", "trust"} <= set(report["cuts"])


def test_calibration_takes_deployments_but_not_those_of_low_trust(ks):
    slow = run(ks, workload=LOAD, predictor={"host": {"serial_tail": "3ms"}})
    row = {"deployment": json.dumps(DEPLOYMENT | {"workload": LOAD}), "mean_tpot_ms": slow["mean_tpot_ms"]}
    errors = ks.json("calibrate", write_table(ks, [row]), "--out", "mine.yaml")["errors"]["tpot"]
    assert errors["after"] < errors["before"]
    ks("calibrate", write_table(ks, [row | {"trust": "low"}]), "--out", "other.yaml", status=2)


@pytest.mark.parametrize("cell", ["{not json", "[1]"])
def test_a_malformed_deployment_names_its_line(ks, cell):
    assert "runs.csv:2" in ks("validate", write_table(ks, [{"source": "a", "deployment": cell}]), status=2).stderr


def test_a_recording_runs_under_its_own_engine(ks):
    (ks.folder / "recorded").mkdir()
    ks.write("recorded/requests.csv", "arrival_s,input_tokens,output_tokens,ttft_s,e2e_s\n" + "0,600,20,1,2\n" * 4)
    ks.write("recorded/run.yaml", yaml.safe_dump({"model": MODEL, "device": "h100-sxm", "engine": "SGLang",
                                                  "engine_args": {"max_running_requests": 2}}))
    summary = run(ks, engine={"name": "sglang", "max_running_requests": 2}, workload=LOAD | {"requests": 4})
    totals = ks.json("validate", "recorded")["totals"]
    assert totals["mean_ttft_ms"]["predicted"] == pytest.approx(summary["mean_ttft_ms"])
