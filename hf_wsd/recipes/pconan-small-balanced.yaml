# The second stage of pconan-small.yaml: at most two examples of a sense, so that the model stops guessing by frequency.
#   hf-wsd train pconan-small-balanced --eval_data semeval2007.data.xml
model: runs/pconan-small
output_dir: runs/pconan-small-balanced

# Data
train_data: semcor
names: false
held_out_documents: [brown1/br-a15, brown1/br-j07, brown1/br-k10, brown2/br-f15, brown2/br-g20, brown2/br-h13]
max_examples_per_sense: 2

# Training
max_steps: 1500
max_batch_tokens: 1536
learning_rate: 7e-5
head_learning_rate: 5e-4
weight_decay: 0.01
warmup_steps: 0.03
max_grad_norm: 1.0
perturbation_weight: 1.0
perturbation_epsilon: 0.3
perturbation_interval: 4
auto_bf16: true
seed: 1
logging_steps: 50
eval_strategy: steps
eval_steps: 500
save_strategy: steps
save_steps: 500
