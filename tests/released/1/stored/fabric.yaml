format_version: 1
fabrics:
  - network: infiniband
    device: h100-sxm
    compute_capability: 9
    ll_hop_us: 62.19
    ll128_hop_us: 6
    simple_hop_us: 8
    simple_local_hop_us: 4
    ll_peer_latency_us: 1
    simple_peer_latency_us: 4
    ll_efficiency: 0.1427
    ll128_efficiency: 0.1432
    simple_efficiency: 0.1435
    pair_factor: 0.5252
    tree_factor: 0.7
    all_to_all_factor: 0.9
    send_factor: 0.9
    fitted_on: [sd22d8846]
curves: []
notes: ["h100-sxm on infiniband: efficiencies are shares of a path of 50 GB/s between nodes. The sweeps do not determine ll128_hop_us, simple_hop_us, simple_local_hop_us, ll_peer_latency_us, simple_peer_latency_us, tree_factor, all_to_all_factor, send_factor."]
errors:
  - data: nccl-tests
    left_out: alternate sizes
    rows: 7
    median_percent: 0
    mean_percent: 2.1
