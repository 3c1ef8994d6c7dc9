# Pconan as in Fukumoto and Asakawa, section 3.2. It needs a GPU, and has not been run with these weights.
#   hf-wsd train pconan-paper --eval_data semeval2007.data.xml
architecture: pconan
backbone: microsoft/deberta-large
output_dir: runs/pconan-paper
train_data: semcor

# Processor
positions: relative
mask_rules: abcd

# Training
use_radam: true
learning_rate: 3e-6
max_batch_tokens: 1536
gradient_accumulation_steps: 8
max_steps: 25000
perturbation_weight: 1.0
perturbation_epsilon: 3e-6
perturbation_noise: 1e-2

# The paper is silent on these. See docs/pconan.md.
lr_scheduler_type: constant
weight_decay: 0.01
max_grad_norm: 1.0
max_length: 1536
eval_strategy: steps
eval_steps: 1000
save_strategy: steps
save_steps: 1000
save_total_limit: 2
load_best_model_at_end: true
