# Table 3 of Zhang et al., on two cores.
#   hf-wsd experiment ablation --data ALL.data.xml semeval2007.data.xml
recipe: bi-encoder-small
output_dir: runs/ablation
seeds: [0, 1, 2]
feature_correlation: true
arms:
  whole: {}
  no-head: {use_head: false}
  frozen: {context_tuning: frozen}
  no-kl: {kl_weight: 0}
claims:
  - {arm: whole, against: no-head, gain: 3.4}
  - {arm: whole, against: frozen, gain: 3.8}
  - {arm: whole, against: no-kl}
