# The base model of Zhang et al. 2022, section 4.3. It needs a GPU, and has not been run to the end here.
#   hf-wsd train paper-base --eval_data semeval2007.data.xml
backbone: google-bert/bert-base-uncased
output_dir: runs/paper-base

# Data: one sentence is one context.
train_data: semcor
passage_words: 0

# Processor: the gloss is the definition alone.
max_context_length: 128
max_gloss_length: 32

# Model: two encoders tuned in full, full maps in both heads, inner products, no prior.
share_encoder: false
context_tuning: full
gloss_tuning: full
target_pooling: mean
gloss_pooling: first
head_rank: null
num_factors: 3
alpha: 0.5
beta: 0.5
similarity: dot
frequency_prior: false

# Training. AdamW with no weight decay is the paper's Adam.
learning_rate: 1e-5  # The paper picks from 1e-5, 5e-6 and 1e-6.
weight_decay: 0.0
per_device_train_batch_size: 4
max_batch_glosses: 256
num_train_epochs: 20
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true

# The paper is silent on these. See docs/model.md.
delta: 1e-3
kl_weight: 0.1
lr_scheduler_type: linear
