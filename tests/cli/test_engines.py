"""SGLang and TensorRT-LLM work wherever vLLM does."""
import json

import pytest

PROGRAMS = {"vllm": "vllm serve", "sglang": "python3 -m sglang.launch_server --model-path", "trtllm": "trtllm-serve"}
MODEL = "meta-llama/Llama-3.1-8B-Instruct"


def deployment(ks, engine, **more):
    keys = {"model": MODEL, "platform": {"device": "h100-sxm"}, "engine": engine, "prices": {"gpu_hour": 2},
            "workload": {"requests": 20, "rate": 10, "input_tokens": 256, "output_tokens": 16},
            "slo": {"ttft": "1s", "tpot": "50ms"}, **more}
    return str(ks.write("engine.json", json.dumps(keys)))


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_line_of_a_plan_repeats_its_winner(ks, name):
    search = {"engine.tensor_parallel_size": [2, 4], "engine.max_num_seqs": [4, 32]}
    best = ks.json("plan", deployment(ks, {"name": name, "enable_prefix_caching": False}, search=search))["best"]
    assert best["vllm_serve"].startswith(f"{PROGRAMS[name]} {MODEL} ")
    planned = ks.json("run", str(ks.write("best.json", json.dumps(best["deployment"]))))
    pasted = ks.json("run", deployment(ks, best["vllm_serve"]))
    assert (pasted["gpus"], pasted["mean_tpot_ms"]) == (2, planned["mean_tpot_ms"])


def test_a_plan_pays_for_every_copy_that_one_command_starts(ks):
    plan = ks.json("plan", deployment(ks, {"name": "sglang"}, search={"engine.dp_size": [3]}))
    assert plan["best"]["gpus"] == 3
    assert "--dp-size 3" in plan["best"]["vllm_serve"]
