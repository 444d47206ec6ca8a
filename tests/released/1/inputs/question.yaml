model: meta-llama/Llama-3.1-8B
platform: {device: l40s}
workload: {requests: 150, rate: 10, input_tokens: {uniform: [200, 1500]}, output_tokens: 32}
slo: {ttft: 800ms, tpot: 80ms}
search:
  engine.tensor_parallel_size: [1, 2]
