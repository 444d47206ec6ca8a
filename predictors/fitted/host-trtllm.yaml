format_version: 1
name: shipped
constants:
  admission_delay: 10 ms
  admission_per_token: 1.5 us
  reply_delay: 1 ms
  proxy_delay: 5 ms
  request_work: 1 ms
  token_work: 4 us
  chunk_work: 25 us
  step_overhead: 1.5 ms
  sequence_overhead: 10 us
  serial_tail: 300 us
  sequence_tail: 8 us
  dispatch_per_launch: 1 us
  eager_launch_per_layer: 600 us
  piecewise_launch_per_layer: 70 us
  expert_launch_per_layer: 400 us
  all_reduce_wait: 1 us
  rank_sync: 200 us
  draft_pass_tail: 200 us
  draft_sequence_tail: 10 us
  recurrent_layer_time: 40 us
  sparse_layer_time: 40 us
  decode_gemm_scale: 1
  prefill_gemm_scale: 1
  decode_experts_scale: 1
  prefill_experts_scale: 1
  marlin_slowdown: 2
  decode_attention_scale: 1
  prefill_attention_scale: 1
  small_kernel_scale: 1
from_scratch: true
