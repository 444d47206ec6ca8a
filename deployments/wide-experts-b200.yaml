# wide-experts.yaml on eight B200 nodes: the exchange and the KV transfers share InfiniBand. See docs/wide-experts.md.
model: deepseek-ai/DeepSeek-R1
platform: dgx-b200
engine: {name: sglang, enable_dp_attention: true, moe_a2a_backend: deepep, enable_eplb: true,
         ep_num_redundant_experts: 32, context_length: 10240}
pools:
  - {name: prefill, role: prefill, replicas: 4, engine: {tp_size: 8, dp_size: 8, deepep_mode: normal}}
  - {name: decode, role: decode, engine: {tp_size: 32, dp_size: 32, deepep_mode: low_latency}}
workload: {requests: 1500, rate: 40, input_tokens: {uniform: [6000, 8000]}, output_tokens: {uniform: [400, 600]}}
