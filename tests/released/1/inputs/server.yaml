model: meta-llama/Llama-3.1-8B
platform: {device: h100-sxm}
engine: vllm serve meta-llama/Llama-3.1-8B -tp 2 --max-model-len 4096
workload: {requests: 8, rate: 40, input_tokens: {uniform: [200, 1500]}, output_tokens: 8}
slo: {ttft: 200ms}
