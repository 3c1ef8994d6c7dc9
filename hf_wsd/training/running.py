"""Running a recipe from start to finish, or from where it was stopped."""

import logging
from pathlib import Path
from typing import Any

from transformers import set_seed

from ..corpora.loading import with_records
from ..corpora.records import parse_records
from ..errors import WSDError
from ..files import exclusive
from ..inference.architectures import ARCHITECTURES
from ..inference.loading import load_inventory, load_saved, saved_architecture
from ..pretrained import model_folder
from ..targets.gold import align_with_gold
from ..targets.sense_examples import example_records
from .corpus_examples import with_corpus_examples
from .data import load_data, recounted
from .recipe import Recipe
from .resuming import checkpoint_to_resume, data_hashes, record_run, remove_checkpoints
from .trainer import WSDTrainer

logger = logging.getLogger(__name__)


def run_recipe(recipe: Recipe, final_evaluation: bool = True) -> dict[str, float]:
    """Train, save the model to `output_dir`, and return its metrics."""
    output = Path(str(recipe.training.output_dir))
    if not recipe.training.should_save:
        return _run(recipe, output, final_evaluation)
    output.mkdir(parents=True, exist_ok=True)
    with exclusive(output / "_training.lock", f"Another run is training in {output}. Choose another --output_dir."):
        return _run(recipe, output, final_evaluation)


def _run(recipe: Recipe, output: Path, final_evaluation: bool) -> dict[str, float]:
    run, args = recipe.run, recipe.training
    hashes = data_hashes(recipe)
    checkpoint = args.resume_from_checkpoint or checkpoint_to_resume(recipe, output, hashes)
    train, dev = load_data(run)
    inventory = load_inventory(run.inventory, run.with_wordnet, run.glosses)
    set_seed(args.seed)
    model, processor = load_model(recipe)
    if inventory is not None:
        processor = processor.with_inventory(inventory)
    if run.recount:
        train, inventory = recounted(run, train, processor.resolver)
        processor = processor.with_inventory(inventory)
    if run.inventory_examples:
        train = with_records(train, example_records(processor.inventory))
    if run.corpus_examples:
        processor = processor.with_inventory(with_corpus_examples(processor.inventory, train))
    if dev is not None:
        align_with_gold(parse_records(dev), processor.resolver)  # Fail now, not at the first evaluation.
    trainer = WSDTrainer(model, args, train_dataset=train, eval_dataset=dev, processing_class=processor)
    if args.should_save:
        if run.overwrite and not checkpoint:
            remove_checkpoints(output)
        record_run(recipe, output, hashes, finished=False)
    if checkpoint:
        logger.warning(f"Resuming from {checkpoint}.")
    metrics = trainer.train(resume_from_checkpoint=checkpoint).metrics
    if final_evaluation and dev is not None:
        metrics |= trainer.evaluate()
    trainer.save_model()
    trainer.save_state()
    if args.should_save:
        record_run(recipe, output, hashes, finished=True)
    return metrics


def load_model(recipe: Recipe) -> tuple[Any, Any]:
    run = recipe.run
    if run.backbone is None:
        folder = model_folder(run.model)
        architecture, saved = saved_architecture(folder)
        for name, value in recipe.model_settings.items():
            if name not in saved.setting_types():
                raise WSDError(f"{run.model} is a {saved.model_type} model, which has no setting {name!r}.")
            if name not in architecture.model.adjustable_settings and value != getattr(saved, name):
                raise WSDError(
                    f"{name} is {getattr(saved, name)!r} in {run.model}, and a trained model cannot change it."
                )
        return load_saved(folder, recipe.model_settings, recipe.processor_settings)
    model_class, processor_class, _ = ARCHITECTURES[run.architecture]
    revision = run.backbone_revision
    model = model_class.from_encoder_pretrained(
        run.backbone, run.encoder_settings, revision=revision, **recipe.model_settings
    )
    if run.encoders_from is not None:
        _take_encoders(model, run.encoders_from)
    return model, processor_class.from_encoder_pretrained(run.backbone, revision=revision, **recipe.processor_settings)


def _take_encoders(model: Any, name: str) -> None:
    trained, _ = load_saved(model_folder(name), {}, {})
    try:
        for new, old in zip(model.encoders(), trained.encoders(), strict=True):
            new.load_state_dict(old.state_dict())
        alike = getattr(model.config, "adapter_alpha", None) == getattr(trained.config, "adapter_alpha", None)
    except (RuntimeError, ValueError):
        alike = False
    if not alike:
        raise WSDError(f"The encoders of {name} do not fit. Give this recipe the same backbone, tuning and adapters.")
    model.config.history = trained.config.history
