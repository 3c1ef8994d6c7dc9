# adapters.yaml with SemCor's own labels alone.
#   hf-wsd train semcor-adapters
backbone: sentence-transformers/all-mpnet-base-v2
backbone_revision: e8c3b32edf5434bc2275fc9bab85f82640a19130
encoder_settings: {hidden_dropout_prob: 0.0, attention_probs_dropout_prob: 0.0}
output_dir: runs/semcor-adapters
frozen_cache_dir: runs/frozen

# Data
train_data: semcor
names: false
held_out_documents: [brown1/br-a15, brown1/br-j07, brown1/br-k10, brown2/br-f15, brown2/br-g20, brown2/br-h13]

# Processor
max_context_length: 160
max_gloss_length: 56
gloss_synonyms: 4
gloss_hypernyms: 2
gloss_examples: 1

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
projection_size: 384
head_rank: 64
similarity: cosine
frequency_prior: true
prediction_prior_factor: 0.5
temperature: 0.85

# Training
num_train_epochs: 1
max_batch_tokens: 1024
learning_rate: 6e-4
head_learning_rate: 1e-3
weight_decay: 0.01
warmup_steps: 60
max_grad_norm: 1.0
kl_weight: 0.1
auto_bf16: true
seed: 0
logging_steps: 25
eval_strategy: steps
eval_steps: 0.25
save_strategy: steps
save_steps: 0.25
save_total_limit: 2
load_best_model_at_end: true
