format_version: 1
name: shipped
fitted_for:
  engine: vllm
constants:
  admission_delay: 4.39 ms
  admission_per_token: 2.68 us
  reply_delay: 1 ms
  proxy_delay: 5 ms
  request_work: 2.67 ms
  token_work: 4.28 us
  chunk_work: 59.3 us
  step_overhead: 1.06 ms
  sequence_overhead: 14.5 us
  serial_tail: 298 us
  sequence_tail: 11.3 us
  dispatch_per_launch: 1 us
  eager_launch_per_layer: 494 us
  piecewise_launch_per_layer: 62.8 us
  expert_launch_per_layer: 319 us
  all_reduce_wait: 1.02 us
  rank_sync: 219 us
  draft_pass_tail: 200 us
  draft_sequence_tail: 10 us
  recurrent_layer_time: 40 us
  sparse_layer_time: 40 us
  decode_gemm_scale: 1
  prefill_gemm_scale: 1
  decode_experts_scale: 1
  prefill_experts_scale: 1
  marlin_slowdown: 2.513
  decode_attention_scale: 1
  prefill_attention_scale: 1
  small_kernel_scale: 1.009
uncertainty:
  admission_delay: 0.64
  admission_per_token: 0.45
  step_overhead: 0.53
  sequence_overhead: 0.7
  serial_tail: 0.56
  sequence_tail: 0.32
  eager_launch_per_layer: 0.22
  piecewise_launch_per_layer: 0.42
  expert_launch_per_layer: 0.31
  all_reduce_wait: 0.45
  rank_sync: 1.02
  decode_gemm_scale: 0.05
  prefill_gemm_scale: 0.08
  decode_experts_scale: 0.05
  prefill_experts_scale: 0.1
  marlin_slowdown: 0.08
  decode_attention_scale: 0.08
  prefill_attention_scale: 0.13
  small_kernel_scale: 0.14
undetermined: [admission_delay, reply_delay, proxy_delay, request_work, token_work, chunk_work, step_overhead, sequence_overhead, serial_tail, dispatch_per_launch, piecewise_launch_per_layer, rank_sync, draft_pass_tail, draft_sequence_tail, recurrent_layer_time, sparse_layer_time, prefill_experts_scale, prefill_attention_scale]
errors:
  tpot:
    after: 1
  ttft:
    after: 4.7
adjustments:
  - {when: {architecture: ada, attention: grouped, device: rtx-4090, kv_cache: bf16}, factors: {decode_attention_scale: 0.9717, prefill_attention_scale: 1.003}}
  - {when: {architecture: ada, attention: grouped, device: rtx-4090, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.9928}}
  - {when: {architecture: ada, attention: grouped, kv_cache: bf16}, factors: {decode_attention_scale: 0.9928}}
  - {when: {architecture: ada, device: rtx-4090}, factors: {}}
  - {when: {architecture: ada, device: rtx-4090, release: from 0.14}, factors: {serial_tail: 0.9819, sequence_tail: 0.9498}}
  - {when: {architecture: ada, device: rtx-4090, release: from 0.14, weights: bf16}, factors: {decode_gemm_scale: 0.9954}}
  - {when: {architecture: ada, device: rtx-4090, weights: bf16}, factors: {decode_gemm_scale: 0.9819, prefill_gemm_scale: 0.9934}}
  - {when: {architecture: ada, release: from 0.14}, factors: {serial_tail: 0.9919, sequence_tail: 0.9774}}
  - {when: {architecture: ada, weights: bf16}, factors: {decode_gemm_scale: 0.9954}}
  - {when: {architecture: ampere}, factors: {small_kernel_scale: 1.008}}
  - {when: {architecture: ampere, attention: grouped, device: a100-80gb-sxm, kv_cache: bf16}, factors: {decode_attention_scale: 1.044, prefill_attention_scale: 1.002}}
  - {when: {architecture: ampere, attention: grouped, device: a100-80gb-sxm, kv_cache: bf16, release: before 0.14}, factors: {decode_attention_scale: 1.011}}
  - {when: {architecture: ampere, attention: grouped, kv_cache: bf16}, factors: {decode_attention_scale: 1.011}}
  - {when: {architecture: ampere, device: a100-80gb-sxm}, factors: {small_kernel_scale: 1.032}}
  - {when: {architecture: ampere, device: a100-80gb-sxm, release: before 0.14}, factors: {admission_delay: 1.21, admission_per_token: 1.051, step_overhead: 1.161, sequence_overhead: 1.386, serial_tail: 1.046, sequence_tail: 1.253, all_reduce_wait: 1.196, small_kernel_scale: 1.008}}
  - {when: {architecture: ampere, device: a100-80gb-sxm, release: before 0.14, weights: bf16}, factors: {decode_gemm_scale: 0.9934, prefill_gemm_scale: 1.012}}
  - {when: {architecture: ampere, device: a100-80gb-sxm, weights: bf16}, factors: {decode_gemm_scale: 0.974, prefill_gemm_scale: 1.048}}
  - {when: {architecture: ampere, release: before 0.14}, factors: {admission_delay: 1.088, admission_per_token: 1.022, step_overhead: 1.069, sequence_overhead: 1.156, serial_tail: 1.02, sequence_tail: 1.105, all_reduce_wait: 1.083}}
  - {when: {architecture: ampere, weights: bf16}, factors: {decode_gemm_scale: 0.9934, prefill_gemm_scale: 1.012}}
  - {when: {architecture: blackwell}, factors: {marlin_slowdown: 1.029}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: bf16}, factors: {decode_attention_scale: 0.9978, prefill_attention_scale: 1.004}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: bf16, release: before 0.14}, factors: {decode_attention_scale: 1.003}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.9961}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: fp8}, factors: {decode_attention_scale: 1.02, prefill_attention_scale: 1.079}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: fp8, release: before 0.14}, factors: {decode_attention_scale: 0.9808, prefill_attention_scale: 1.005}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: fp8, release: from 0.14}, factors: {decode_attention_scale: 1.025, prefill_attention_scale: 1.014}}
  - {when: {architecture: blackwell, attention: grouped, kv_cache: fp8}, factors: {decode_attention_scale: 1.005, prefill_attention_scale: 1.019}}
  - {when: {architecture: blackwell, attention: latent, device: b200, kv_cache: bf16}, factors: {decode_attention_scale: 0.9342, prefill_attention_scale: 0.9926}}
  - {when: {architecture: blackwell, attention: latent, device: b200, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.9831}}
  - {when: {architecture: blackwell, attention: latent, device: b200, kv_cache: fp8}, factors: {decode_attention_scale: 0.9941, prefill_attention_scale: 0.9626}}
  - {when: {architecture: blackwell, attention: latent, device: b200, kv_cache: fp8, release: from 0.14}, factors: {prefill_attention_scale: 0.9905}}
  - {when: {architecture: blackwell, attention: latent, kv_cache: bf16}, factors: {decode_attention_scale: 0.9831}}
  - {when: {architecture: blackwell, attention: latent, kv_cache: fp8}, factors: {prefill_attention_scale: 0.9905}}
  - {when: {architecture: blackwell, device: b200}, factors: {small_kernel_scale: 1.003}}
  - {when: {architecture: blackwell, device: b200, release: before 0.14}, factors: {admission_delay: 0.9228, admission_per_token: 1.195, serial_tail: 0.8234, sequence_tail: 1.182, eager_launch_per_layer: 1.322, piecewise_launch_per_layer: 0.9404, expert_launch_per_layer: 1.128, all_reduce_wait: 0.8937, small_kernel_scale: 0.9604}}
  - {when: {architecture: blackwell, device: b200, release: before 0.14, weights: fp8}, factors: {decode_gemm_scale: 0.9847, prefill_gemm_scale: 0.9499}}
  - {when: {architecture: blackwell, device: b200, release: before 0.14, weights: mxfp4}, factors: {decode_experts_scale: 1.011}}
  - {when: {architecture: blackwell, device: b200, release: before 0.14, weights: nvfp4}, factors: {decode_gemm_scale: 0.9798, prefill_gemm_scale: 1.005}}
  - {when: {architecture: blackwell, device: b200, release: from 0.14}, factors: {admission_delay: 1.407, admission_per_token: 1.134, sequence_overhead: 0.9875, serial_tail: 0.9489, sequence_tail: 1.214, eager_launch_per_layer: 0.7443, expert_launch_per_layer: 0.7825, all_reduce_wait: 1.498, small_kernel_scale: 1.042}}
  - {when: {architecture: blackwell, device: b200, release: from 0.14, weights: fp8_block}, factors: {decode_gemm_scale: 1.004, prefill_gemm_scale: 1.003, decode_experts_scale: 0.9886, prefill_experts_scale: 1.031}}
  - {when: {architecture: blackwell, device: b200, release: from 0.14, weights: int4}, factors: {decode_gemm_scale: 1.009, decode_experts_scale: 1.026, prefill_experts_scale: 1.007}}
  - {when: {architecture: blackwell, device: b200, release: from 0.14, weights: mxfp4}, factors: {decode_gemm_scale: 0.9955, decode_experts_scale: 0.9409, prefill_experts_scale: 1.004}}
  - {when: {architecture: blackwell, device: b200, release: from 0.14, weights: nvfp4}, factors: {prefill_gemm_scale: 1.009, decode_experts_scale: 0.9746, prefill_experts_scale: 1.006}}
  - {when: {architecture: blackwell, device: b200, weights: fp8}, factors: {decode_gemm_scale: 0.9401, prefill_gemm_scale: 0.8142}}
  - {when: {architecture: blackwell, device: b200, weights: fp8_block}, factors: {decode_gemm_scale: 1.015, prefill_gemm_scale: 1.01, decode_experts_scale: 0.9552, prefill_experts_scale: 1.131}}
  - {when: {architecture: blackwell, device: b200, weights: int4}, factors: {decode_gemm_scale: 1.036, prefill_gemm_scale: 1.002, decode_experts_scale: 1.109, prefill_experts_scale: 1.028}}
  - {when: {architecture: blackwell, device: b200, weights: mxfp4}, factors: {decode_gemm_scale: 0.9899, prefill_gemm_scale: 1.003, decode_experts_scale: 0.82, prefill_experts_scale: 1.016}}
  - {when: {architecture: blackwell, device: b200, weights: nvfp4}, factors: {decode_gemm_scale: 0.9172, prefill_gemm_scale: 1.055, decode_experts_scale: 0.9023, prefill_experts_scale: 1.025}}
  - {when: {architecture: blackwell, release: before 0.14}, factors: {admission_delay: 0.9649, admission_per_token: 1.082, serial_tail: 0.9173, sequence_tail: 1.077, eager_launch_per_layer: 1.132, piecewise_launch_per_layer: 0.973, expert_launch_per_layer: 1.055, all_reduce_wait: 0.9513}}
  - {when: {architecture: blackwell, release: from 0.14}, factors: {admission_delay: 1.164, admission_per_token: 1.058, sequence_overhead: 0.9944, serial_tail: 0.977, sequence_tail: 1.09, eager_launch_per_layer: 0.877, expert_launch_per_layer: 0.8967, all_reduce_wait: 1.197}}
  - {when: {architecture: blackwell, weights: fp8}, factors: {decode_gemm_scale: 0.9847, prefill_gemm_scale: 0.9499}}
  - {when: {architecture: blackwell, weights: fp8_block}, factors: {decode_gemm_scale: 1.004, prefill_gemm_scale: 1.003, decode_experts_scale: 0.9886, prefill_experts_scale: 1.031}}
  - {when: {architecture: blackwell, weights: int4}, factors: {decode_gemm_scale: 1.009, decode_experts_scale: 1.026, prefill_experts_scale: 1.007}}
  - {when: {architecture: blackwell, weights: mxfp4}, factors: {decode_gemm_scale: 0.9975, decode_experts_scale: 0.9516, prefill_experts_scale: 1.004}}
  - {when: {architecture: blackwell, weights: nvfp4}, factors: {decode_gemm_scale: 0.9786, prefill_gemm_scale: 1.014, decode_experts_scale: 0.9746, prefill_experts_scale: 1.006}}
  - {when: {architecture: blackwell-rtx}, factors: {small_kernel_scale: 1.004}}
  - {when: {architecture: blackwell-rtx, attention: grouped, device: rtx-pro-6000, kv_cache: bf16}, factors: {decode_attention_scale: 0.9723, prefill_attention_scale: 1.004}}
  - {when: {architecture: blackwell-rtx, attention: grouped, device: rtx-pro-6000, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.993}}
  - {when: {architecture: blackwell-rtx, attention: grouped, kv_cache: bf16}, factors: {decode_attention_scale: 0.993}}
  - {when: {architecture: blackwell-rtx, device: rtx-pro-6000}, factors: {small_kernel_scale: 1.015}}
  - {when: {architecture: blackwell-rtx, device: rtx-pro-6000, release: from 0.14}, factors: {serial_tail: 1.351, sequence_tail: 0.9948, eager_launch_per_layer: 1.057, all_reduce_wait: 1.056, rank_sync: 1.052, small_kernel_scale: 1.004}}
  - {when: {architecture: blackwell-rtx, device: rtx-pro-6000, release: from 0.14, weights: bf16}, factors: {decode_gemm_scale: 1.013, prefill_gemm_scale: 1.013, decode_experts_scale: 0.9977}}
  - {when: {architecture: blackwell-rtx, device: rtx-pro-6000, weights: bf16}, factors: {decode_gemm_scale: 1.051, prefill_gemm_scale: 1.054, decode_experts_scale: 0.9906, prefill_experts_scale: 1.007}}
  - {when: {architecture: blackwell-rtx, release: from 0.14}, factors: {serial_tail: 1.143, sequence_tail: 0.9977, eager_launch_per_layer: 1.025, all_reduce_wait: 1.024, rank_sync: 1.023}}
  - {when: {architecture: blackwell-rtx, weights: bf16}, factors: {decode_gemm_scale: 1.013, prefill_gemm_scale: 1.013, decode_experts_scale: 0.9977}}
  - {when: {architecture: hopper}, factors: {marlin_slowdown: 0.9775, small_kernel_scale: 0.9965}}
  - {when: {architecture: hopper, attention: grouped, device: h100-sxm, kv_cache: bf16}, factors: {decode_attention_scale: 0.9906, prefill_attention_scale: 0.9943}}
  - {when: {architecture: hopper, attention: grouped, device: h100-sxm, kv_cache: bf16, release: before 0.14}, factors: {decode_attention_scale: 1.008}}
  - {when: {architecture: hopper, attention: grouped, device: h100-sxm, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.9899}}
  - {when: {architecture: hopper, attention: grouped, device: h200-sxm, kv_cache: bf16}, factors: {decode_attention_scale: 0.9643, prefill_attention_scale: 1.009}}
  - {when: {architecture: hopper, attention: grouped, device: h200-sxm, kv_cache: bf16, release: before 0.14}, factors: {decode_attention_scale: 1.002}}
  - {when: {architecture: hopper, attention: grouped, device: h200-sxm, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.9889, prefill_attention_scale: 1.002}}
  - {when: {architecture: hopper, attention: grouped, device: h200-sxm, kv_cache: fp8}, factors: {decode_attention_scale: 1.096}}
  - {when: {architecture: hopper, attention: grouped, device: h200-sxm, kv_cache: fp8, release: before 0.14}, factors: {decode_attention_scale: 1.023}}
  - {when: {architecture: hopper, attention: grouped, kv_cache: bf16}, factors: {decode_attention_scale: 0.9886}}
  - {when: {architecture: hopper, attention: grouped, kv_cache: fp8}, factors: {decode_attention_scale: 1.023}}
  - {when: {architecture: hopper, attention: latent, device: h200-sxm, kv_cache: bf16}, factors: {prefill_attention_scale: 1.027}}
  - {when: {architecture: hopper, attention: latent, device: h200-sxm, kv_cache: bf16, release: from 0.14}, factors: {prefill_attention_scale: 1.007}}
  - {when: {architecture: hopper, attention: latent, kv_cache: bf16}, factors: {prefill_attention_scale: 1.007}}
  - {when: {architecture: hopper, device: h100-sxm}, factors: {small_kernel_scale: 0.9524}}
  - {when: {architecture: hopper, device: h100-sxm, release: before 0.14}, factors: {admission_delay: 0.699, admission_per_token: 0.7958, step_overhead: 0.7074, sequence_overhead: 0.9021, serial_tail: 1.009, sequence_tail: 1.33, eager_launch_per_layer: 0.9833, all_reduce_wait: 1.379, small_kernel_scale: 0.9869}}
  - {when: {architecture: hopper, device: h100-sxm, release: before 0.14, weights: bf16}, factors: {decode_gemm_scale: 0.9961, prefill_gemm_scale: 1.014}}
  - {when: {architecture: hopper, device: h100-sxm, release: before 0.14, weights: fp8}, factors: {prefill_gemm_scale: 0.9922}}
  - {when: {architecture: hopper, device: h100-sxm, release: before 0.14, weights: mxfp4}, factors: {}}
  - {when: {architecture: hopper, device: h100-sxm, release: from 0.14}, factors: {admission_delay: 0.8527, admission_per_token: 1.018, serial_tail: 1.274, sequence_tail: 0.7608, eager_launch_per_layer: 0.9961, expert_launch_per_layer: 0.8834, all_reduce_wait: 1.055}}
  - {when: {architecture: hopper, device: h100-sxm, release: from 0.14, weights: fp8_block}, factors: {decode_experts_scale: 0.9744, prefill_experts_scale: 0.997}}
  - {when: {architecture: hopper, device: h100-sxm, release: from 0.14, weights: mxfp4}, factors: {decode_experts_scale: 0.9729, prefill_experts_scale: 0.9966}}
  - {when: {architecture: hopper, device: h100-sxm, weights: bf16}, factors: {decode_gemm_scale: 0.9843, prefill_gemm_scale: 1.059}}
  - {when: {architecture: hopper, device: h100-sxm, weights: fp8}, factors: {prefill_gemm_scale: 0.9691}}
  - {when: {architecture: hopper, device: h100-sxm, weights: fp8_block}, factors: {decode_gemm_scale: 1.003, decode_experts_scale: 0.9016, prefill_experts_scale: 0.9879}}
  - {when: {architecture: hopper, device: h100-sxm, weights: mxfp4}, factors: {decode_gemm_scale: 1.002, decode_experts_scale: 0.8949, prefill_experts_scale: 0.9859}}
  - {when: {architecture: hopper, device: h200-sxm}, factors: {small_kernel_scale: 1.035}}
  - {when: {architecture: hopper, device: h200-sxm, release: before 0.14}, factors: {admission_delay: 0.9271, admission_per_token: 0.9804, serial_tail: 0.8805, sequence_tail: 1.138, eager_launch_per_layer: 1.004, all_reduce_wait: 0.6686, small_kernel_scale: 0.9788}}
  - {when: {architecture: hopper, device: h200-sxm, release: before 0.14, weights: fp8}, factors: {decode_gemm_scale: 0.9877, prefill_gemm_scale: 1.025}}
  - {when: {architecture: hopper, device: h200-sxm, release: before 0.14, weights: mxfp4}, factors: {decode_gemm_scale: 1.003, decode_experts_scale: 1.039}}
  - {when: {architecture: hopper, device: h200-sxm, release: from 0.14}, factors: {admission_delay: 1.427, admission_per_token: 1.225, serial_tail: 1.2, sequence_tail: 0.6202, eager_launch_per_layer: 1.102, expert_launch_per_layer: 1.474, all_reduce_wait: 0.6158, small_kernel_scale: 1.031}}
  - {when: {architecture: hopper, device: h200-sxm, release: from 0.14, weights: fp8_block}, factors: {prefill_gemm_scale: 1.003, decode_experts_scale: 0.9953, prefill_experts_scale: 1.02}}
  - {when: {architecture: hopper, device: h200-sxm, release: from 0.14, weights: int4}, factors: {decode_gemm_scale: 1.003, decode_experts_scale: 1.009, prefill_experts_scale: 1.013}}
  - {when: {architecture: hopper, device: h200-sxm, release: from 0.14, weights: mxfp4}, factors: {decode_gemm_scale: 1.002, decode_experts_scale: 0.9858, prefill_experts_scale: 0.9958}}
  - {when: {architecture: hopper, device: h200-sxm, weights: fp8}, factors: {decode_gemm_scale: 0.9516, prefill_gemm_scale: 1.103}}
  - {when: {architecture: hopper, device: h200-sxm, weights: fp8_block}, factors: {decode_gemm_scale: 0.9953, prefill_gemm_scale: 1.012, decode_experts_scale: 0.9814, prefill_experts_scale: 1.084}}
  - {when: {architecture: hopper, device: h200-sxm, weights: int4}, factors: {decode_gemm_scale: 1.011, prefill_gemm_scale: 1.005, decode_experts_scale: 1.038, prefill_experts_scale: 1.053}}
  - {when: {architecture: hopper, device: h200-sxm, weights: mxfp4}, factors: {decode_gemm_scale: 1.02, prefill_gemm_scale: 0.995, decode_experts_scale: 1.099, prefill_experts_scale: 0.9856}}
  - {when: {architecture: hopper, release: before 0.14}, factors: {admission_delay: 0.8246, admission_per_token: 0.8956, step_overhead: 0.8574, sequence_overhead: 0.9553, serial_tail: 0.9489, sequence_tail: 1.202, eager_launch_per_layer: 0.9941, all_reduce_wait: 0.9646}}
  - {when: {architecture: hopper, release: from 0.14}, factors: {admission_delay: 1.091, admission_per_token: 1.103, serial_tail: 1.208, sequence_tail: 0.7162, eager_launch_per_layer: 1.042, expert_launch_per_layer: 1.125, all_reduce_wait: 0.8257}}
  - {when: {architecture: hopper, weights: bf16}, factors: {decode_gemm_scale: 0.9961, prefill_gemm_scale: 1.014}}
  - {when: {architecture: hopper, weights: fp8}, factors: {decode_gemm_scale: 0.988, prefill_gemm_scale: 1.017}}
  - {when: {architecture: hopper, weights: fp8_block}, factors: {prefill_gemm_scale: 1.003, decode_experts_scale: 0.9699, prefill_experts_scale: 1.017}}
  - {when: {architecture: hopper, weights: int4}, factors: {decode_gemm_scale: 1.003, decode_experts_scale: 1.009, prefill_experts_scale: 1.013}}
  - {when: {architecture: hopper, weights: mxfp4}, factors: {decode_gemm_scale: 1.006, decode_experts_scale: 0.9959, prefill_experts_scale: 0.9928}}
  - {when: {attention: grouped, kv_cache: bf16}, factors: {decode_attention_scale: 0.9847, prefill_attention_scale: 1.004}}
  - {when: {attention: grouped, kv_cache: fp8}, factors: {decode_attention_scale: 1.028, prefill_attention_scale: 1.02}}
  - {when: {attention: latent, kv_cache: bf16}, factors: {decode_attention_scale: 0.9836, prefill_attention_scale: 1.005}}
  - {when: {attention: latent, kv_cache: fp8}, factors: {prefill_attention_scale: 0.9905}}
  - {when: {release: before 0.14}, factors: {admission_delay: 0.866, admission_per_token: 0.9911, step_overhead: 0.9163, sequence_overhead: 1.104, serial_tail: 0.8878, sequence_tail: 1.431, eager_launch_per_layer: 1.125, piecewise_launch_per_layer: 0.9731, expert_launch_per_layer: 1.054, all_reduce_wait: 0.9935}}
  - {when: {release: from 0.14}, factors: {admission_delay: 1.27, admission_per_token: 1.166, sequence_overhead: 0.9944, serial_tail: 1.338, sequence_tail: 0.7612, eager_launch_per_layer: 0.937, expert_launch_per_layer: 1.008, all_reduce_wait: 1.012, rank_sync: 1.023}}
  - {when: {weights: bf16}, factors: {decode_gemm_scale: 0.9973, prefill_gemm_scale: 1.038, decode_experts_scale: 0.9977}}
  - {when: {weights: fp8}, factors: {decode_gemm_scale: 0.9729, prefill_gemm_scale: 0.9658}}
  - {when: {weights: fp8_block}, factors: {decode_gemm_scale: 1.003, prefill_gemm_scale: 1.005, decode_experts_scale: 0.9588, prefill_experts_scale: 1.049}}
  - {when: {weights: int4}, factors: {decode_gemm_scale: 1.012, decode_experts_scale: 1.036, prefill_experts_scale: 1.02}}
  - {when: {weights: mxfp4}, factors: {decode_gemm_scale: 1.003, decode_experts_scale: 0.9477, prefill_experts_scale: 0.9968}}
  - {when: {weights: nvfp4}, factors: {decode_gemm_scale: 0.9786, prefill_gemm_scale: 1.014, decode_experts_scale: 0.9746, prefill_experts_scale: 1.006}}
from_scratch: true
fitted_on: [16e3ea91 1cbd56d9 47e5e9cd 5c7902dd 5f0c6305 6cb064f9 6ed0b924 8a988edc 8f455cb1 91db48ee b25bede5 ddf8e8ac, e7b2fcb4 ebdab59d ec663d9f, 01448646 0d0c15fa 0dd7c925 1237d8f5 152d9f1e 15f17062 1a1b6680 1aea9108 1af6969b 1b3fdad3 1d1ccb1d 211b27bf, 21a06e59 23564e79 2a0dc1c0 2b9fa92e 2c17611c 2efee449 2f7a90d7 305d4c79 338a96c0 352c87a6 358d66f6 35b22a39, 40c8952c 43d64fbb 4531919c 4f5890b8 522ad601 589e494e 5ac72432 60334fbd 61692473 6397a525 6453a130 71f30f9f, 73184f3c 739b74d0 73a8ace3 760e0d06 7909b622 799ec0cd 79e45cd2 7ce95f62 8032b8b0 8140010d 8155ea13 8885fe9b, 89f89516 8bd90a2d 8c387ea9 8d8faf13 8d9e3ea4 93953fd8 96e109fd 99492dbd 9a761c25 9bb07152 9fabc1c6 a13c1a56, a3b22c12 a714831a a84d71d3 af6d85b5 afc99844 b3f576d5 b84dcab5 ba8e11e6 bd6ce803 bf8e7047 c1eac9fc c54c32a7, c69c7d11 ccdeed29 ceaa94bf d1c9daf9 d22ef664 d6959063 d6faea2d d7c58be4 da441760 da7bf503 dbbff585 dc5ffeca, de019eb2 e4c6c42c e74b74c9 e8bbe5b7 ef8fb660 efa55297 f6b1ef3e f76d822a f7d362f5 fc3e098e fca9762d fdd3cb88, fefeb225]
