# The default model: new heads on the adapters of adapters.yaml, with senses linked to their examples and related senses.
#   hf-wsd train adapters && hf-wsd train default
backbone: sentence-transformers/all-mpnet-base-v2
backbone_revision: e8c3b32edf5434bc2275fc9bab85f82640a19130
encoder_settings: {hidden_dropout_prob: 0.0, attention_probs_dropout_prob: 0.0}
encoders_from: runs/adapters
output_dir: runs/default
frozen_cache_dir: runs/frozen

# Data. Run it from a clone of the repository, which holds labels/.
train_data: [semcor, labels/masc-train.jsonl.gz, labels/masc-confident.jsonl.gz]
corrections: labels/semcor.tsv
left_out_documents: [brownv/]
recount: true
names: false
inventory_examples: true
held_out_documents: [brown1/br-a15, brown1/br-j07, brown1/br-k10, brown2/br-f15, brown2/br-g20, brown2/br-h13]

# Processor
max_context_length: 160
max_gloss_length: 56
gloss_synonyms: 4
gloss_hypernyms: 2
sense_links: true

# Model
share_encoder: true
context_tuning: adapters
gloss_tuning: frozen
frozen_layers: 8
frozen_dropout: 0.1
adapter_rank: 32
adapter_alpha: 32
gloss_pooling: mean
center_glosses: true
lexicographer_files: 45
link_rank: 64
example_layers: 8
projection_size: 1024
projection_dropout: 0.1
head_rank: 64
similarity: cosine
frequency_prior: true
prediction_prior_factor: 0.5
prediction_unseen_bonus: 0.75
temperature: 1.4
reading_weight: 1.0

# Training
freeze_encoders: true
targets_of_a_lemma: 4
per_device_train_batch_size: 96
num_train_epochs: 1
learning_rate: 1e-3
weight_decay: 0.01
warmup_steps: 60
max_grad_norm: 1.0
kl_weight: 0.1
negatives_weight: 0.3
auto_bf16: true
prediction_precision: auto
seed: 0
logging_steps: 25
save_strategy: steps
save_steps: 0.25
save_total_limit: 2
