extends: by_hand.yaml
window: 80K
workload: {trace: trace.csv}
