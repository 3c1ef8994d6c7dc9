# Table 3 of Fukumoto and Asakawa, at their scale. It needs a GPU.
#   hf-wsd experiment ablation-pconan-paper --data ALL.data.xml --eval_data semeval2007.data.xml
recipe: pconan-paper
output_dir: runs/ablation-pconan-paper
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
