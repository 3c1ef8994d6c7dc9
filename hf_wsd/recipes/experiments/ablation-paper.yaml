# Table 3 of Zhang et al., at their scale. It needs a GPU.
#   hf-wsd experiment ablation-paper --data ALL.data.xml --eval_data semeval2007.data.xml
recipe: paper-base
output_dir: runs/ablation-paper
feature_correlation: true
arms:
  whole: {}
  no-head: {use_head: false}
  frozen: {context_tuning: frozen, gloss_tuning: frozen}
  no-kl: {kl_weight: 0}
claims:
  - {arm: whole, against: no-head, gain: 3.4}
  - {arm: whole, against: frozen, gain: 3.8}
  - {arm: whole, against: no-kl}
