# Pconan on two cores: a six-layer cross-encoder, with restarted positions and short glosses.
#   hf-wsd train pconan-small --eval_data semeval2007.data.xml
architecture: pconan
backbone: cross-encoder/ms-marco-MiniLM-L6-v2
encoder_settings: {hidden_dropout_prob: 0.0, attention_probs_dropout_prob: 0.0}
freeze_embeddings: true
output_dir: runs/pconan-small

# Data
train_data: semcor
names: false
held_out_documents: [brown1/br-a15, brown1/br-j07, brown1/br-k10, brown2/br-f15, brown2/br-g20, brown2/br-h13]
max_examples_per_lemma: 50

# Processor
positions: restarted
max_context_length: 40
max_gloss_length: 24
max_example_length: 12
gloss_synonyms: 4
max_context_definitions: 2
context_definition_dropout: 0.5
max_training_candidates: 5

# Training
max_steps: 5000
max_batch_tokens: 1536
learning_rate: 1.5e-4
head_learning_rate: 1e-3
weight_decay: 0.01
warmup_steps: 0.03
max_grad_norm: 1.0
perturbation_weight: 1.0
perturbation_epsilon: 0.3
perturbation_interval: 4
auto_bf16: true
seed: 0
logging_steps: 50
eval_strategy: steps
eval_steps: 0.125
save_strategy: steps
save_steps: 0.125
