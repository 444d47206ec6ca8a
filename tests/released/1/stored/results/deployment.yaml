format_version: 1
model: meta-llama/Llama-3.1-8B
replicas: 1
engine:
  version: "0.19.0"
  tensor_parallel_size: 2
  pipeline_parallel_size: 1
  data_parallel_size: 1
  max_num_batched_tokens: 8192
  max_num_seqs: 1024
  block_size: 16
  long_prefill_token_threshold: 0
  enable_expert_parallel: false
  enable_prefix_caching: true
  enable_chunked_prefill: true
  scheduler_reserve_full_isl: true
  async_scheduling: true
  enforce_eager: false
  fuse_allreduce_rms: true
  gpu_memory_utilization: 0.9
  max_model_len: "4096"
router: round-robin
workload:
  requests: 8
  rate: 40
  input_tokens:
    uniform: [200, 1500]
  output_tokens: 8
slo:
  ttft: 200ms
platform:
  device: h100-sxm
seed: 1
