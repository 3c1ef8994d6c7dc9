# Figure 2 of Zhang et al., at their scale. It needs a GPU.
#   hf-wsd experiment long-tail-paper --data ALL.data.xml --eval_data semeval2007.data.xml
recipe: paper-base
output_dir: runs/long-tail-paper
long_tail: [1, 3, 5, 10]
arms:
  whole: {}
  no-head: {use_head: false}
claims:
  - {arm: whole, against: no-head}
