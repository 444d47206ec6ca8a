format_version: 1
name: shipped
constants:
  admission_delay: 6.06 ms
  admission_per_token: 2.78 us
  reply_delay: 1 ms
  proxy_delay: 5 ms
  request_work: 1 ms
  token_work: 4 us
  chunk_work: 25 us
  step_overhead: 1.04 ms
  sequence_overhead: 14.2 us
  serial_tail: 200 us
  sequence_tail: 9.77 us
  dispatch_per_launch: 1 us
  eager_launch_per_layer: 455 us
  piecewise_launch_per_layer: 64.4 us
  expert_launch_per_layer: 361 us
  all_reduce_wait: 665 ns
  rank_sync: 200 us
  draft_pass_tail: 200 us
  draft_sequence_tail: 10 us
  recurrent_layer_time: 40 us
  sparse_layer_time: 40 us
  decode_gemm_scale: 1
  prefill_gemm_scale: 1
  decode_experts_scale: 1
  prefill_experts_scale: 1
  marlin_slowdown: 2.576
  decode_attention_scale: 1
  prefill_attention_scale: 1
  small_kernel_scale: 0.9956
uncertainty:
  admission_delay: 0.5
  admission_per_token: 0.45
  step_overhead: 0.53
  sequence_overhead: 0.72
  serial_tail: 0.69
  sequence_tail: 0.37
  eager_launch_per_layer: 0.21
  piecewise_launch_per_layer: 0.37
  expert_launch_per_layer: 0.25
  all_reduce_wait: 0.61
  decode_gemm_scale: 0.05
  prefill_gemm_scale: 0.08
  decode_experts_scale: 0.05
  prefill_experts_scale: 0.1
  marlin_slowdown: 0.08
  decode_attention_scale: 0.08
  prefill_attention_scale: 0.13
  small_kernel_scale: 0.14
undetermined: [reply_delay, step_overhead, sequence_overhead, serial_tail, dispatch_per_launch, all_reduce_wait, prefill_experts_scale, prefill_attention_scale, small_kernel_scale]
errors:
  tpot:
    after: 1.1
  ttft:
    after: 4.7
adjustments:
  - {when: {architecture: ada, attention: grouped, device: rtx-4090, kv_cache: bf16}, factors: {decode_attention_scale: 0.9752}}
  - {when: {architecture: ada, attention: grouped, device: rtx-4090, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.9937}}
  - {when: {architecture: ada, attention: grouped, kv_cache: bf16}, factors: {decode_attention_scale: 0.9937}}
  - {when: {architecture: ada, device: rtx-4090}, factors: {}}
  - {when: {architecture: ada, device: rtx-4090, release: from 0.14}, factors: {serial_tail: 0.9769, sequence_tail: 0.9668}}
  - {when: {architecture: ada, device: rtx-4090, release: from 0.14, weights: bf16}, factors: {decode_gemm_scale: 0.9962}}
  - {when: {architecture: ada, device: rtx-4090, weights: bf16}, factors: {decode_gemm_scale: 0.9847, prefill_gemm_scale: 0.9956}}
  - {when: {architecture: ada, release: from 0.14}, factors: {serial_tail: 0.9897, sequence_tail: 0.9851}}
  - {when: {architecture: ada, weights: bf16}, factors: {decode_gemm_scale: 0.9962}}
  - {when: {architecture: ampere}, factors: {small_kernel_scale: 1.009}}
  - {when: {architecture: ampere, attention: grouped, device: a100-80gb-sxm, kv_cache: bf16}, factors: {decode_attention_scale: 1.056, prefill_attention_scale: 1.034}}
  - {when: {architecture: ampere, attention: grouped, device: a100-80gb-sxm, kv_cache: bf16, release: before 0.14}, factors: {decode_attention_scale: 1.014, prefill_attention_scale: 1.008}}
  - {when: {architecture: ampere, attention: grouped, kv_cache: bf16}, factors: {decode_attention_scale: 1.014, prefill_attention_scale: 1.008}}
  - {when: {architecture: ampere, device: a100-80gb-sxm}, factors: {small_kernel_scale: 1.035}}
  - {when: {architecture: ampere, device: a100-80gb-sxm, release: before 0.14}, factors: {admission_delay: 1.05, admission_per_token: 1.005, step_overhead: 1.126, sequence_overhead: 1.294, serial_tail: 1.006, sequence_tail: 1.225, all_reduce_wait: 1.132, small_kernel_scale: 1.009}}
  - {when: {architecture: ampere, device: a100-80gb-sxm, release: before 0.14, weights: bf16}, factors: {decode_gemm_scale: 0.9941, prefill_gemm_scale: 1.013}}
  - {when: {architecture: ampere, device: a100-80gb-sxm, weights: bf16}, factors: {decode_gemm_scale: 0.9767, prefill_gemm_scale: 1.052}}
  - {when: {architecture: ampere, release: before 0.14}, factors: {admission_delay: 1.022, admission_per_token: 1.002, step_overhead: 1.054, sequence_overhead: 1.121, serial_tail: 1.003, sequence_tail: 1.094, all_reduce_wait: 1.057}}
  - {when: {architecture: ampere, weights: bf16}, factors: {decode_gemm_scale: 0.9941, prefill_gemm_scale: 1.013}}
  - {when: {architecture: blackwell}, factors: {marlin_slowdown: 1.035, small_kernel_scale: 0.978}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: bf16}, factors: {decode_attention_scale: 1.002, prefill_attention_scale: 1.004}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: bf16, release: before 0.14}, factors: {decode_attention_scale: 1.004}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.9962}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: fp8}, factors: {decode_attention_scale: 1.039, prefill_attention_scale: 1.096}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: fp8, release: before 0.14}, factors: {decode_attention_scale: 0.9868, prefill_attention_scale: 1.006}}
  - {when: {architecture: blackwell, attention: grouped, device: b200, kv_cache: fp8, release: from 0.14}, factors: {decode_attention_scale: 1.023, prefill_attention_scale: 1.017}}
  - {when: {architecture: blackwell, attention: grouped, kv_cache: fp8}, factors: {decode_attention_scale: 1.009, prefill_attention_scale: 1.023}}
  - {when: {architecture: blackwell, attention: latent, device: b200, kv_cache: bf16}, factors: {decode_attention_scale: 0.9337, prefill_attention_scale: 0.9954}}
  - {when: {architecture: blackwell, attention: latent, device: b200, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.983}}
  - {when: {architecture: blackwell, attention: latent, device: b200, kv_cache: fp8}, factors: {decode_attention_scale: 0.9774, prefill_attention_scale: 0.9588}}
  - {when: {architecture: blackwell, attention: latent, device: b200, kv_cache: fp8, release: from 0.14}, factors: {decode_attention_scale: 0.9943, prefill_attention_scale: 0.9895}}
  - {when: {architecture: blackwell, attention: latent, kv_cache: bf16}, factors: {decode_attention_scale: 0.983}}
  - {when: {architecture: blackwell, attention: latent, kv_cache: fp8}, factors: {decode_attention_scale: 0.9943, prefill_attention_scale: 0.9895}}
  - {when: {architecture: blackwell, device: b200}, factors: {small_kernel_scale: 0.9149}}
  - {when: {architecture: blackwell, device: b200, release: before 0.14}, factors: {admission_delay: 1.286, admission_per_token: 1.22, serial_tail: 0.661, sequence_tail: 0.882, eager_launch_per_layer: 1.338, piecewise_launch_per_layer: 0.9632, expert_launch_per_layer: 1.186, all_reduce_wait: 0.6419, small_kernel_scale: 0.9254}}
  - {when: {architecture: blackwell, device: b200, release: before 0.14, weights: fp8}, factors: {decode_gemm_scale: 0.975, prefill_gemm_scale: 0.9527}}
  - {when: {architecture: blackwell, device: b200, release: before 0.14, weights: mxfp4}, factors: {decode_gemm_scale: 1.002, decode_experts_scale: 1.015}}
  - {when: {architecture: blackwell, device: b200, release: before 0.14, weights: nvfp4}, factors: {decode_gemm_scale: 0.9846, prefill_gemm_scale: 1.013}}
  - {when: {architecture: blackwell, device: b200, release: from 0.14}, factors: {admission_delay: 1.449, admission_per_token: 1.113, serial_tail: 0.988, sequence_tail: 1.036, eager_launch_per_layer: 0.7995, expert_launch_per_layer: 0.8085, all_reduce_wait: 0.9834, small_kernel_scale: 1.057}}
  - {when: {architecture: blackwell, device: b200, release: from 0.14, weights: fp8_block}, factors: {decode_gemm_scale: 1.003, prefill_gemm_scale: 1.002, decode_experts_scale: 0.9873, prefill_experts_scale: 1.029}}
  - {when: {architecture: blackwell, device: b200, release: from 0.14, weights: int4}, factors: {decode_gemm_scale: 1.009, decode_experts_scale: 1.025, prefill_experts_scale: 1.008}}
  - {when: {architecture: blackwell, device: b200, release: from 0.14, weights: mxfp4}, factors: {decode_gemm_scale: 0.9963, decode_experts_scale: 0.9413, prefill_experts_scale: 1.008}}
  - {when: {architecture: blackwell, device: b200, release: from 0.14, weights: nvfp4}, factors: {decode_gemm_scale: 0.9964, prefill_gemm_scale: 1.009, decode_experts_scale: 0.9699, prefill_experts_scale: 1.006}}
  - {when: {architecture: blackwell, device: b200, weights: fp8}, factors: {decode_gemm_scale: 0.9036, prefill_gemm_scale: 0.8238}}
  - {when: {architecture: blackwell, device: b200, weights: fp8_block}, factors: {decode_gemm_scale: 1.013, prefill_gemm_scale: 1.01, decode_experts_scale: 0.9502, prefill_experts_scale: 1.121}}
  - {when: {architecture: blackwell, device: b200, weights: int4}, factors: {decode_gemm_scale: 1.035, prefill_gemm_scale: 1.003, decode_experts_scale: 1.103, prefill_experts_scale: 1.032}}
  - {when: {architecture: blackwell, device: b200, weights: mxfp4}, factors: {decode_gemm_scale: 0.9947, prefill_gemm_scale: 1.007, decode_experts_scale: 0.8339, prefill_experts_scale: 1.031}}
  - {when: {architecture: blackwell, device: b200, weights: nvfp4}, factors: {decode_gemm_scale: 0.9262, prefill_gemm_scale: 1.095, decode_experts_scale: 0.8848, prefill_experts_scale: 1.025}}
  - {when: {architecture: blackwell, release: before 0.14}, factors: {admission_delay: 1.118, admission_per_token: 1.093, serial_tail: 0.8319, sequence_tail: 0.9457, eager_launch_per_layer: 1.138, piecewise_launch_per_layer: 0.9835, expert_launch_per_layer: 1.079, all_reduce_wait: 0.8212}}
  - {when: {architecture: blackwell, release: from 0.14}, factors: {admission_delay: 1.179, admission_per_token: 1.049, serial_tail: 0.9947, sequence_tail: 1.016, eager_launch_per_layer: 0.9053, expert_launch_per_layer: 0.9099, all_reduce_wait: 0.9926}}
  - {when: {architecture: blackwell, weights: fp8}, factors: {decode_gemm_scale: 0.975, prefill_gemm_scale: 0.9527}}
  - {when: {architecture: blackwell, weights: fp8_block}, factors: {decode_gemm_scale: 1.003, prefill_gemm_scale: 1.002, decode_experts_scale: 0.9873, prefill_experts_scale: 1.029}}
  - {when: {architecture: blackwell, weights: int4}, factors: {decode_gemm_scale: 1.009, decode_experts_scale: 1.025, prefill_experts_scale: 1.008}}
  - {when: {architecture: blackwell, weights: mxfp4}, factors: {decode_experts_scale: 0.9556, prefill_experts_scale: 1.008}}
  - {when: {architecture: blackwell, weights: nvfp4}, factors: {decode_gemm_scale: 0.981, prefill_gemm_scale: 1.023, decode_experts_scale: 0.9699, prefill_experts_scale: 1.006}}
  - {when: {architecture: blackwell-rtx}, factors: {small_kernel_scale: 1.007}}
  - {when: {architecture: blackwell-rtx, attention: grouped, device: rtx-pro-6000, kv_cache: bf16}, factors: {decode_attention_scale: 0.9853, prefill_attention_scale: 1.021}}
  - {when: {architecture: blackwell-rtx, attention: grouped, device: rtx-pro-6000, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.9963, prefill_attention_scale: 1.005}}
  - {when: {architecture: blackwell-rtx, attention: grouped, kv_cache: bf16}, factors: {decode_attention_scale: 0.9963, prefill_attention_scale: 1.005}}
  - {when: {architecture: blackwell-rtx, device: rtx-pro-6000}, factors: {small_kernel_scale: 1.026}}
  - {when: {architecture: blackwell-rtx, device: rtx-pro-6000, release: from 0.14}, factors: {serial_tail: 1.359, sequence_tail: 1.085, eager_launch_per_layer: 0.925, expert_launch_per_layer: 0.9303, all_reduce_wait: 1.046, small_kernel_scale: 1.007}}
  - {when: {architecture: blackwell-rtx, device: rtx-pro-6000, release: from 0.14, weights: bf16}, factors: {decode_gemm_scale: 1.01, prefill_gemm_scale: 1.014, decode_experts_scale: 1.013, prefill_experts_scale: 1.015}}
  - {when: {architecture: blackwell-rtx, device: rtx-pro-6000, weights: bf16}, factors: {decode_gemm_scale: 1.041, prefill_gemm_scale: 1.056, decode_experts_scale: 1.053, prefill_experts_scale: 1.061}}
  - {when: {architecture: blackwell-rtx, release: from 0.14}, factors: {serial_tail: 1.146, sequence_tail: 1.037, eager_launch_per_layer: 0.966, expert_launch_per_layer: 0.9684, all_reduce_wait: 1.02}}
  - {when: {architecture: blackwell-rtx, weights: bf16}, factors: {decode_gemm_scale: 1.01, prefill_gemm_scale: 1.014, decode_experts_scale: 1.013, prefill_experts_scale: 1.015}}
  - {when: {architecture: hopper}, factors: {marlin_slowdown: 0.9726, small_kernel_scale: 1.003}}
  - {when: {architecture: hopper, attention: grouped, device: h100-sxm, kv_cache: bf16}, factors: {decode_attention_scale: 0.9831, prefill_attention_scale: 0.9956}}
  - {when: {architecture: hopper, attention: grouped, device: h100-sxm, kv_cache: bf16, release: before 0.14}, factors: {decode_attention_scale: 1.003}}
  - {when: {architecture: hopper, attention: grouped, device: h100-sxm, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.993}}
  - {when: {architecture: hopper, attention: grouped, device: h200-sxm, kv_cache: bf16}, factors: {decode_attention_scale: 0.9691, prefill_attention_scale: 1.011}}
  - {when: {architecture: hopper, attention: grouped, device: h200-sxm, kv_cache: bf16, release: before 0.14}, factors: {decode_attention_scale: 1.003}}
  - {when: {architecture: hopper, attention: grouped, device: h200-sxm, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 0.9897, prefill_attention_scale: 1.003}}
  - {when: {architecture: hopper, attention: grouped, device: h200-sxm, kv_cache: fp8}, factors: {decode_attention_scale: 1.098, prefill_attention_scale: 1.003}}
  - {when: {architecture: hopper, attention: grouped, device: h200-sxm, kv_cache: fp8, release: before 0.14}, factors: {decode_attention_scale: 1.024}}
  - {when: {architecture: hopper, attention: grouped, kv_cache: bf16}, factors: {decode_attention_scale: 0.988}}
  - {when: {architecture: hopper, attention: grouped, kv_cache: fp8}, factors: {decode_attention_scale: 1.024}}
  - {when: {architecture: hopper, attention: latent, device: h200-sxm, kv_cache: bf16}, factors: {decode_attention_scale: 1.017, prefill_attention_scale: 1.016}}
  - {when: {architecture: hopper, attention: latent, device: h200-sxm, kv_cache: bf16, release: from 0.14}, factors: {decode_attention_scale: 1.004, prefill_attention_scale: 1.004}}
  - {when: {architecture: hopper, attention: latent, kv_cache: bf16}, factors: {decode_attention_scale: 1.004, prefill_attention_scale: 1.004}}
  - {when: {architecture: hopper, device: h100-sxm}, factors: {small_kernel_scale: 0.9676}}
  - {when: {architecture: hopper, device: h100-sxm, release: before 0.14}, factors: {admission_delay: 0.6047, admission_per_token: 0.8039, step_overhead: 0.7232, sequence_overhead: 0.9416, serial_tail: 1.068, sequence_tail: 1.491, all_reduce_wait: 1.699, small_kernel_scale: 0.99}}
  - {when: {architecture: hopper, device: h100-sxm, release: before 0.14, weights: bf16}, factors: {decode_gemm_scale: 0.9972, prefill_gemm_scale: 1.012}}
  - {when: {architecture: hopper, device: h100-sxm, release: before 0.14, weights: fp8}, factors: {prefill_gemm_scale: 0.996}}
  - {when: {architecture: hopper, device: h100-sxm, release: before 0.14, weights: mxfp4}, factors: {}}
  - {when: {architecture: hopper, device: h100-sxm, release: from 0.14}, factors: {admission_delay: 0.9681, admission_per_token: 1.042, serial_tail: 1.128, sequence_tail: 0.7999, expert_launch_per_layer: 0.8198, all_reduce_wait: 1.024}}
  - {when: {architecture: hopper, device: h100-sxm, release: from 0.14, weights: fp8_block}, factors: {decode_experts_scale: 0.974}}
  - {when: {architecture: hopper, device: h100-sxm, release: from 0.14, weights: mxfp4}, factors: {decode_experts_scale: 0.9743}}
  - {when: {architecture: hopper, device: h100-sxm, weights: bf16}, factors: {decode_gemm_scale: 0.9889, prefill_gemm_scale: 1.05}}
  - {when: {architecture: hopper, device: h100-sxm, weights: fp8}, factors: {decode_gemm_scale: 1.007, prefill_gemm_scale: 0.9842}}
  - {when: {architecture: hopper, device: h100-sxm, weights: fp8_block}, factors: {decode_experts_scale: 0.8998, prefill_experts_scale: 0.9938}}
  - {when: {architecture: hopper, device: h100-sxm, weights: mxfp4}, factors: {decode_gemm_scale: 1.003, decode_experts_scale: 0.8999, prefill_experts_scale: 0.9922}}
  - {when: {architecture: hopper, device: h200-sxm}, factors: {small_kernel_scale: 1.046}}
  - {when: {architecture: hopper, device: h200-sxm, release: before 0.14}, factors: {admission_delay: 1.042, admission_per_token: 1.008, serial_tail: 1.036, sequence_tail: 1.218, eager_launch_per_layer: 1.048, piecewise_launch_per_layer: 0.9906, all_reduce_wait: 0.8754, small_kernel_scale: 0.9968}}
  - {when: {architecture: hopper, device: h200-sxm, release: before 0.14, weights: fp8}, factors: {decode_gemm_scale: 0.9883, prefill_gemm_scale: 1.028}}
  - {when: {architecture: hopper, device: h200-sxm, release: before 0.14, weights: mxfp4}, factors: {decode_gemm_scale: 1.003, decode_experts_scale: 1.042, prefill_experts_scale: 1.002}}
  - {when: {architecture: hopper, device: h200-sxm, release: from 0.14}, factors: {admission_delay: 1.244, admission_per_token: 1.228, serial_tail: 1.081, sequence_tail: 0.6565, eager_launch_per_layer: 1.037, expert_launch_per_layer: 1.684, all_reduce_wait: 0.6977, small_kernel_scale: 1.015}}
  - {when: {architecture: hopper, device: h200-sxm, release: from 0.14, weights: fp8_block}, factors: {decode_gemm_scale: 0.9942, prefill_gemm_scale: 1.004, decode_experts_scale: 0.9907, prefill_experts_scale: 1.026}}
  - {when: {architecture: hopper, device: h200-sxm, release: from 0.14, weights: int4}, factors: {decode_gemm_scale: 1.009, decode_experts_scale: 1.012, prefill_experts_scale: 1.007}}
  - {when: {architecture: hopper, device: h200-sxm, release: from 0.14, weights: mxfp4}, factors: {decode_gemm_scale: 1.002, decode_experts_scale: 0.9804, prefill_experts_scale: 0.9956}}
  - {when: {architecture: hopper, device: h200-sxm, weights: fp8}, factors: {decode_gemm_scale: 0.954, prefill_gemm_scale: 1.115}}
  - {when: {architecture: hopper, device: h200-sxm, weights: fp8_block}, factors: {decode_gemm_scale: 0.9771, prefill_gemm_scale: 1.015, decode_experts_scale: 0.9634, prefill_experts_scale: 1.109}}
  - {when: {architecture: hopper, device: h200-sxm, weights: int4}, factors: {decode_gemm_scale: 1.035, prefill_gemm_scale: 1.003, decode_experts_scale: 1.05, prefill_experts_scale: 1.028}}
  - {when: {architecture: hopper, device: h200-sxm, weights: mxfp4}, factors: {decode_gemm_scale: 1.021, prefill_gemm_scale: 0.9964, decode_experts_scale: 1.089, prefill_experts_scale: 0.991}}
  - {when: {architecture: hopper, release: before 0.14}, factors: {admission_delay: 0.8142, admission_per_token: 0.9106, step_overhead: 0.8659, sequence_overhead: 0.9736, serial_tail: 1.046, sequence_tail: 1.304, eager_launch_per_layer: 1.022, piecewise_launch_per_layer: 0.9959, all_reduce_wait: 1.193}}
  - {when: {architecture: hopper, release: from 0.14}, factors: {admission_delay: 1.086, admission_per_token: 1.116, serial_tail: 1.092, sequence_tail: 0.7511, eager_launch_per_layer: 1.015, expert_launch_per_layer: 1.154, all_reduce_wait: 0.8612}}
  - {when: {architecture: hopper, weights: bf16}, factors: {decode_gemm_scale: 0.9972, prefill_gemm_scale: 1.012}}
  - {when: {architecture: hopper, weights: fp8}, factors: {decode_gemm_scale: 0.9899, prefill_gemm_scale: 1.023}}
  - {when: {architecture: hopper, weights: fp8_block}, factors: {decode_gemm_scale: 0.994, prefill_gemm_scale: 1.004, decode_experts_scale: 0.9649, prefill_experts_scale: 1.025}}
  - {when: {architecture: hopper, weights: int4}, factors: {decode_gemm_scale: 1.009, decode_experts_scale: 1.012, prefill_experts_scale: 1.007}}
  - {when: {architecture: hopper, weights: mxfp4}, factors: {decode_gemm_scale: 1.006, decode_experts_scale: 0.995, prefill_experts_scale: 0.9958}}
  - {when: {attention: grouped, kv_cache: bf16}, factors: {decode_attention_scale: 0.9922, prefill_attention_scale: 1.016}}
  - {when: {attention: grouped, kv_cache: fp8}, factors: {decode_attention_scale: 1.033, prefill_attention_scale: 1.024}}
  - {when: {attention: latent, kv_cache: bf16}, factors: {decode_attention_scale: 0.9872, prefill_attention_scale: 1.003}}
  - {when: {attention: latent, kv_cache: fp8}, factors: {decode_attention_scale: 0.9943, prefill_attention_scale: 0.9895}}
  - {when: {release: before 0.14}, factors: {admission_delay: 0.9306, admission_per_token: 0.9971, step_overhead: 0.9128, sequence_overhead: 1.092, serial_tail: 0.8723, sequence_tail: 1.349, eager_launch_per_layer: 1.163, piecewise_launch_per_layer: 0.9794, expert_launch_per_layer: 1.078, all_reduce_wait: 1.035}}
  - {when: {release: from 0.14}, factors: {admission_delay: 1.281, admission_per_token: 1.17, serial_tail: 1.232, sequence_tail: 0.7794, eager_launch_per_layer: 0.888, expert_launch_per_layer: 1.017, all_reduce_wait: 0.8722}}
  - {when: {weights: bf16}, factors: {decode_gemm_scale: 0.9975, prefill_gemm_scale: 1.038, decode_experts_scale: 1.013, prefill_experts_scale: 1.015}}
  - {when: {weights: fp8}, factors: {decode_gemm_scale: 0.9651, prefill_gemm_scale: 0.975}}
  - {when: {weights: fp8_block}, factors: {decode_gemm_scale: 0.9972, prefill_gemm_scale: 1.006, decode_experts_scale: 0.9527, prefill_experts_scale: 1.054}}
  - {when: {weights: int4}, factors: {decode_gemm_scale: 1.017, decode_experts_scale: 1.037, prefill_experts_scale: 1.015}}
  - {when: {weights: mxfp4}, factors: {decode_gemm_scale: 1.005, decode_experts_scale: 0.9508, prefill_experts_scale: 1.004}}
  - {when: {weights: nvfp4}, factors: {decode_gemm_scale: 0.981, prefill_gemm_scale: 1.023, decode_experts_scale: 0.9699, prefill_experts_scale: 1.006}}
from_scratch: true
fitted_on: [01448646 0d0c15fa 0dd7c925 1237d8f5 152d9f1e 15f17062 1a1b6680 1aea9108 1af6969b 1b3fdad3 1d1ccb1d 211b27bf, 21a06e59 23564e79 2a0dc1c0 2b9fa92e 2c17611c 2efee449 2f7a90d7 305d4c79 338a96c0 352c87a6 358d66f6 35b22a39, 40c8952c 43d64fbb 4531919c 4f5890b8 522ad601 589e494e 5ac72432 60334fbd 61692473 6397a525 6453a130 71f30f9f, 73184f3c 739b74d0 73a8ace3 760e0d06 7909b622 799ec0cd 79e45cd2 7ce95f62 8032b8b0 8140010d 8155ea13 8885fe9b, 89f89516 8bd90a2d 8c387ea9 8d8faf13 8d9e3ea4 93953fd8 96e109fd 99492dbd 9a761c25 9bb07152 9fabc1c6 a13c1a56, a3b22c12 a714831a a84d71d3 af6d85b5 afc99844 b3f576d5 b84dcab5 ba8e11e6 bd6ce803 bf8e7047 c1eac9fc c54c32a7, c69c7d11 ccdeed29 ceaa94bf d1c9daf9 d22ef664 d6959063 d6faea2d d7c58be4 da441760 da7bf503 dbbff585 dc5ffeca, de019eb2 e4c6c42c e74b74c9 e8bbe5b7 ef8fb660 efa55297 f6b1ef3e f76d822a f7d362f5 fc3e098e fca9762d fdd3cb88, fefeb225]
