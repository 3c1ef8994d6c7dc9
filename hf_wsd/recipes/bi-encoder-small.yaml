# A bi-encoder for experiments on two cores: SemCor alone, and no frequency prior.
#   hf-wsd train bi-encoder-small
backbone: sentence-transformers/all-MiniLM-L12-v2
encoder_settings: {hidden_dropout_prob: 0.0, attention_probs_dropout_prob: 0.0}
output_dir: runs/bi-encoder-small
frozen_cache_dir: runs/frozen

# Data
train_data: semcor
names: false

# Processor
max_context_length: 160
max_gloss_length: 40
gloss_synonyms: 4
gloss_hypernyms: 2

# Model
share_encoder: true
context_tuning: adapters
gloss_tuning: frozen
frozen_layers: 9
frozen_dropout: 0.1
gloss_pooling: mean
center_glosses: true
projection_size: 384
head_rank: 64
similarity: cosine

# Training
num_train_epochs: 1
max_batch_tokens: 1024
learning_rate: 1e-3
weight_decay: 0.01
warmup_steps: 60
auto_bf16: true
logging_steps: 100
save_strategy: steps
save_steps: 0.5
save_total_limit: 1
