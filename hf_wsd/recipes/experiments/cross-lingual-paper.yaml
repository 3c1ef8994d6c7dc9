# Figure 3 of Zhang et al., at their scale. It needs a GPU and your own copy of XL-WSD.
#   hf-wsd experiment cross-lingual-paper --eval_data semeval2007.data.xml \
#       --data test-it.data.xml test-de.data.xml --inventories inventory.it.txt inventory.de.txt --glosses bn-to-wn.txt
recipe: paper-base
output_dir: runs/cross-lingual-paper
# The paper does not name its multilingual backbone. This is its baseline's.
settings: {backbone: FacebookAI/xlm-roberta-base}
arms:
  whole: {}
  no-head: {use_head: false}
baselines: [synset-classifier, random]
claims:
  - {arm: whole, against: no-head}
  - {arm: whole, against: synset-classifier}
