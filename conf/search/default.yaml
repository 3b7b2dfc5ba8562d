trials: auto
baseline_trials: auto
timeout: null
sampler: tpe
pruner: halving
round_size: auto
rungs: [0.15, 0.4]
keep: 0.2
leeway: 1.0
check_effect: true
