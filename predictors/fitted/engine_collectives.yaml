format_version: 1
fabrics: []
curves:
  - device: b200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 2
    latency_us: [6.911]
    efficiency: [0.1774]
    fitted_on: s52a14909
  - device: b200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 4
    latency_us: [7.161]
    efficiency: [0.3317]
    fitted_on: s5b290db6
  - device: b200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 8
    latency_us: [7.334]
    efficiency: [0.436]
    fitted_on: sff2d976e
  - device: b200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-two-shot
    gpus: 4
    latency_us: [13.52]
    efficiency: [0.2369]
    fitted_on: s5b290db6
  - device: b200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-two-shot
    gpus: 8
    latency_us: [21.4]
    efficiency: [0.3131]
    fitted_on: sff2d976e
  - device: b200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 2
    latency_us: [4.744, 18.08, 74.47]
    efficiency: [0.5125, 0.562, 0.6524]
    fitted_on: se34198ae
  - device: b200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 4
    latency_us: [5.156, 18.82, 42.85]
    efficiency: [0.7106, 0.5278, 0.7244]
    fitted_on: s54dec8a5
  - device: b200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 8
    in_switch: true
    latency_us: [5.381, 23.33, 77.54]
    efficiency: [0.6815, 0.5346, 0.5214]
    fitted_on: sf26f57cb
  - device: gb200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 2
    latency_us: [7.237]
    efficiency: [0.1757]
    fitted_on: s0e249475
  - device: gb200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 4
    latency_us: [7.505]
    efficiency: [0.5854]
    fitted_on: s4d8a62fb
  - device: gb200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-two-shot
    gpus: 4
    latency_us: [14.18]
    efficiency: [0.2303]
    fitted_on: s4d8a62fb
  - device: gb200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 2
    latency_us: [4.423, 18.07, 76.39]
    efficiency: [0.5131, 0.5648, 0.6526]
    fitted_on: sea89375e
  - device: gb200
    compute_capability: 10
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 4
    latency_us: [4.782, 19.07, 46.5]
    efficiency: [0.6706, 0.5047, 0.7343]
    fitted_on: s674ac9b9
  - device: h100-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 2
    latency_us: [4.482]
    efficiency: [0.5967]
    fitted_on: s9f143909
  - device: h100-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 4
    latency_us: [4.596]
    efficiency: [0.6638]
    fitted_on: s41304c94
  - device: h100-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 8
    latency_us: [4.831]
    efficiency: [0.5972]
    fitted_on: sbf33a844
  - device: h100-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-two-shot
    gpus: 4
    latency_us: [8.241]
    efficiency: [0.6399]
    fitted_on: s41304c94
  - device: h100-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-two-shot
    gpus: 8
    latency_us: [12.45]
    efficiency: [0.7315]
    fitted_on: sbf33a844
  - device: h100-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 2
    latency_us: [2.747, 20.96, 71.47]
    efficiency: [0.5488, 0.6336, 0.7441]
    fitted_on: sf26839d8
  - device: h100-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 4
    latency_us: [3.005, 21.03, 71.84]
    efficiency: [0.7048, 0.7273, 0.8009]
    fitted_on: s23985e2d
  - device: h100-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 8
    in_switch: true
    latency_us: [3.517, 20.76, 60.73]
    efficiency: [0.7072, 0.5496, 0.6509]
    fitted_on: s6800efbd
  - device: h200-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 2
    latency_us: [4.462]
    efficiency: [0.5961]
    fitted_on: sae47a8a9
  - device: h200-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 4
    latency_us: [4.576]
    efficiency: [0.6538]
    fitted_on: s513ea2b4
  - device: h200-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-one-shot
    gpus: 8
    latency_us: [4.766]
    efficiency: [0.611]
    fitted_on: s76b01682
  - device: h200-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-two-shot
    gpus: 4
    latency_us: [7.448]
    efficiency: [0.6377]
    fitted_on: s513ea2b4
  - device: h200-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: sglang-two-shot
    gpus: 8
    latency_us: [11.69]
    efficiency: [0.7347]
    fitted_on: s76b01682
  - device: h200-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 2
    latency_us: [2.732, 20.54, 86.81]
    efficiency: [0.6045, 0.6653, 0.7505]
    fitted_on: s6b6ff098
  - device: h200-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 4
    latency_us: [2.985, 16.29, 39.81]
    efficiency: [0.7241, 0.7067, 0.7919]
    fitted_on: s07af065a
  - device: h200-sxm
    compute_capability: 9
    interconnect: nvlink
    op: all_reduce
    kernel: trtllm
    gpus: 8
    in_switch: true
    latency_us: [3.151, 17.84, 62.49]
    efficiency: [0.6112, 0.5474, 0.6723]
    fitted_on: s85f1bfd2
exchanges:
  - kernel: deepep_normal
    op: dispatch
    compute_capability: 9
    devices: [h100-sxm, h200-sxm]
    latency_us: 23.7
    rank_latency_us: 1.042
    local_efficiency: 0.5961
    value_ps: 4.035
    copy_ns: 7.12
    byte_ps: 1.068
    network_latency_us: 31.42
    network_efficiency: 0.7055
    fitted_on: [sf990b89d, s623b72ff, s5a331090, sdee14e7f, sd24feb6f, sdf3f33f8]
  - kernel: deepep_normal
    op: dispatch
    compute_capability: 10
    devices: [b200, gb200]
    latency_us: 28.72
    rank_latency_us: 2.25
    local_efficiency: 0.7
    value_ps: 4.396
    copy_ns: 13.64
    byte_ps: 0.4523
    fitted_on: [sdc6ee0d5, s2ae546fb]
  - kernel: deepep_normal
    op: combine
    compute_capability: 9
    devices: [h100-sxm, h200-sxm]
    latency_us: 35.97
    rank_latency_us: 1.062
    local_efficiency: 0.6037
    value_ps: 3
    copy_ns: 2
    byte_ps: 0.5
    network_latency_us: 37.51
    network_efficiency: 0.5757
    fitted_on: [s7bf1dc4c, s1a95b745, s57a29787, sa0be56ff, s4c5c3476, sd834654d]
  - kernel: deepep_normal
    op: combine
    compute_capability: 10
    devices: [b200, gb200]
    latency_us: 29.49
    rank_latency_us: 5.982
    local_efficiency: 0.7
    value_ps: 10.31
    copy_ns: 10.08
    byte_ps: 0.9411
    fitted_on: [s7236c145, s43f3a9fd]
  - kernel: deepep_low_latency
    op: dispatch
    compute_capability: 9
    devices: [h100-sxm, h200-sxm]
    latency_us: 8.139
    rank_latency_us: 0.8773
    local_efficiency: 0.5388
    value_ps: 21.33
    copy_ns: 0.5295
    byte_ps: 0.08951
    network_latency_us: 5.545
    network_efficiency: 0.9184
    fitted_on: [s99668de5, s2125a202, scf219862, s28bef94f, s1bfd0834, sc3d4cdd6]
  - kernel: deepep_low_latency
    op: dispatch
    compute_capability: 10
    devices: [b200, gb200]
    latency_us: 7.247
    rank_latency_us: 4.099
    local_efficiency: 0.4945
    value_ps: 12.51
    copy_ns: 0.4339
    byte_ps: 0.08223
    fitted_on: [sf0474e04, sdfbf30b2]
  - kernel: deepep_low_latency
    op: combine
    compute_capability: 9
    devices: [h100-sxm, h200-sxm]
    latency_us: 8.269
    rank_latency_us: 0.8896
    local_efficiency: 0.4881
    value_ps: 3
    copy_ns: 2
    byte_ps: 0.5
    network_latency_us: 5.793
    network_efficiency: 0.9149
    fitted_on: [sdc4ed335, sbd76ec44, sb4c7461a, s2074b2de, se298537c, s29c5caeb]
  - kernel: deepep_low_latency
    op: combine
    compute_capability: 10
    devices: [b200, gb200]
    latency_us: 7.109
    rank_latency_us: 3.847
    local_efficiency: 0.6518
    value_ps: 0.3579
    copy_ns: 0.3197
    byte_ps: 1.285
    fitted_on: [sa6438bdc, s3ec15e2c]
  - kernel: nvlink_one_sided
    op: dispatch
    compute_capability: 10
    devices: [gb200]
    latency_us: 11.58
    rank_latency_us: 1.853
    local_efficiency: 0.7232
    value_ps: 0.8277
    copy_ns: 1.2
    byte_ps: 0.2993
    fitted_on: [s48081c85, sd40a9a49, s70f279a8, sfebb00c4, s6dedecd0]
  - kernel: nvlink_one_sided
    op: combine
    compute_capability: 10
    devices: [gb200]
    latency_us: 11.4
    rank_latency_us: 3.726
    local_efficiency: 0.74
    value_ps: 1.474
    copy_ns: 1.597
    byte_ps: 0.2777
    fitted_on: [s6ee9d71f, s2b8f2fdd, s863051d4, sdf2b20ff, s33f77cf0]
  - kernel: nvlink_two_sided
    op: prepare
    compute_capability: 10
    devices: [gb200]
    latency_us: 11.06
    rank_latency_us: 0.7183
    local_efficiency: 0.7
    value_ps: 0.9405
    copy_ns: 0.01152
    byte_ps: 0.5
    fitted_on: [s4748d1ba, s5d8b82b7, sd3f90a5e, s8fe6e2eb, sea35ca82, s310c8777]
  - kernel: nvlink_two_sided
    op: dispatch
    compute_capability: 10
    devices: [gb200]
    latency_us: 9.558
    rank_latency_us: 0.7506
    local_efficiency: 0.6172
    value_ps: 3.798
    copy_ns: 2.427
    byte_ps: 0.5352
    fitted_on: [sbd7ee0ba, sfb914eeb, s1a40f96d, s83a3718f, s03ce35ce, sc6c7418f]
  - kernel: nvlink_two_sided
    op: combine
    compute_capability: 10
    devices: [gb200]
    latency_us: 9.698
    rank_latency_us: 1.25
    local_efficiency: 0.566
    value_ps: 7.827
    copy_ns: 2.177
    byte_ps: 0.7614
    fitted_on: [sea57e627, s1fb997f5, s8e119b08, sda14c742, s6b2c1aee, s1298d03d]
  - kernel: nvlink_two_sided
    op: combine_low_precision
    compute_capability: 10
    devices: [gb200]
    latency_us: 12.51
    rank_latency_us: 1.268
    local_efficiency: 0.7
    value_ps: 17.37
    copy_ns: 2.226
    byte_ps: 0.5571
    fitted_on: [s54d5d754, s1c926da6, s21d3591b, s0f96fa78, sb5439931, sb3aa0df6]
notes: []
errors:
  - data: aic-sglang0.5.10 sglang all_reduce
    left_out: alternate sizes
    rows: 149
    median_percent: 1.9
    mean_percent: 3.8
  - data: aic-trtllm1.3.0rc10 trtllm all_reduce
    left_out: alternate sizes
    rows: 204
    median_percent: 3.4
    mean_percent: 4.7
  - data: deepep_low_latency
    left_out: each device
    rows: 1314
    median_percent: 11.9
    mean_percent: 17.8
  - data: deepep_low_latency
    left_out: each generation
    rows: 1314
    median_percent: 33.2
    mean_percent: 39.4
  - data: deepep_low_latency
    left_out: each rank count
    rows: 1314
    median_percent: 17.6
    mean_percent: 28
  - data: deepep_normal
    left_out: each device
    rows: 2868
    median_percent: 6.6
    mean_percent: 10
  - data: deepep_normal
    left_out: each generation
    rows: 2868
    median_percent: 23
    mean_percent: 24.2
  - data: deepep_normal
    left_out: each rank count
    rows: 2868
    median_percent: 10.7
    mean_percent: 19.5
  - data: nvlink_one_sided
    left_out: each rank count
    rows: 226
    median_percent: 4.7
    mean_percent: 10.5
  - data: nvlink_two_sided
    left_out: each rank count
    rows: 1370
    median_percent: 4
    mean_percent: 6.1
