# Go on from the default model with a few hundred examples of your own.
#   hf-wsd train fine-tune --train_data labelled.csv
model: default
train_data: labelled.csv
output_dir: runs/fine-tuned

num_train_epochs: 4
max_batch_tokens: 512
learning_rate: 2e-4
warmup_steps: 0.1
auto_bf16: true
prediction_precision: auto
logging_strategy: epoch
save_total_limit: 1
