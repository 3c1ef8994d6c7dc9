# An adaptation of Figure 3 of Zhang et al., on two cores. Its results are not comparable with that figure.
#   hf-wsd experiment cross-lingual --data wn-data-ita.tab wn-data-slv.tab wn-data-bul.tab
recipe: bi-encoder-small
output_dir: runs/cross-lingual
seeds: [0, 1, 2]
settings: {backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}
arms:
  whole: {}
  no-head: {use_head: false}
baselines: [synset-classifier, random]
claims:
  - {arm: whole, against: no-head}
  - {arm: whole, against: synset-classifier}
