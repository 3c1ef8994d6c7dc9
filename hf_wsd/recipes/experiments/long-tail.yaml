# Figure 2 of Zhang et al., on two cores.
#   hf-wsd experiment long-tail --data ALL.data.xml
recipe: bi-encoder-small
output_dir: runs/long-tail
seeds: [0, 1, 2]
long_tail: [1, 3, 5, 10]
arms:
  whole: {}
  no-head: {use_head: false}
claims:
  - {arm: whole, against: no-head}
