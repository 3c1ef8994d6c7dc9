# Table 3 of Fukumoto and Asakawa, on two cores.
#   hf-wsd experiment ablation-pconan --data ALL.data.xml semeval2007.data.xml
recipe: pconan-small
output_dir: runs/ablation-pconan
seeds: [0, 1]
# Every rule has an effect only under sequential positions.
settings:
  positions: sequential
  max_steps: 1200
  perturbation_epsilon: 0.1
  perturbation_interval: 1
  eval_strategy: "no"
  save_total_limit: 1
arms:
  no-masks: {mask_rules: "", perturbation_weight: 0}
  rule-a: {mask_rules: a, perturbation_weight: 0}
  rules-bcd: {mask_rules: bcd, perturbation_weight: 0}
  all-masks: {perturbation_weight: 0}
  perturbed: {}
  noise-alone: {perturbation_epsilon: 0}
claims:
  - {arm: rule-a, against: no-masks, gain: 0.4}
  - {arm: rules-bcd, against: no-masks, gain: 0.2}
  - {arm: all-masks, against: no-masks, gain: 0.5}
  - {arm: perturbed, against: all-masks, gain: 0.4}
  - {arm: perturbed, against: noise-alone}
