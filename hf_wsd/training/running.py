"""Running a recipe from start to finish, or from where it was stopped."""

import json
import logging
import shutil
from pathlib import Path
from typing import Any

from transformers import set_seed

from ..corpora import count_senses, hold_out_documents, load_corpus, long_tail
from ..corpora.loading import with_records
from ..corpora.records import parse_records
from ..errors import WSDError
from ..inference.architectures import ARCHITECTURES
from ..inference.loading import load_inventory, load_saved, saved_architecture
from ..pretrained import model_folder
from ..processing.gold import align_with_gold
from ..processing.sense_examples import example_records
from .corpus_examples import with_corpus_examples
from .recipe import Recipe, RunArguments
from .trainer import WSDTrainer

logger = logging.getLogger(__name__)

#: Holds the settings of the run in `output_dir`, so that only the same run resumes it.
# It may name private paths, and Trainer never uploads `_*`.
RECIPE_FILE = "_recipe.json"


def run_recipe(recipe: Recipe, final_evaluation: bool = True) -> dict[str, float]:
    """Train, save the model to `output_dir`, and return its metrics."""
    run, args = recipe.run, recipe.training
    output = Path(str(args.output_dir))
    checkpoint = args.resume_from_checkpoint or _checkpoint_to_resume(recipe, output)
    train, dev = load_data(run)
    inventory = load_inventory(run.inventory, run.with_wordnet, run.glosses)
    set_seed(args.seed)
    model, processor = load_model(recipe)
    if inventory is not None:
        processor = processor.with_inventory(inventory)
    if run.inventory_examples:
        train = with_records(train, example_records(processor.inventory))
    if run.corpus_examples:
        processor = processor.with_inventory(with_corpus_examples(processor.inventory, train))
    if dev is not None:
        align_with_gold(parse_records(dev), processor.resolver)  # Fail now, not at the first evaluation.
    trainer = WSDTrainer(model, args, train_dataset=train, eval_dataset=dev, processing_class=processor)
    if args.should_save:
        for old in _checkpoints(output) if run.overwrite else ():
            shutil.rmtree(old)
        (output / RECIPE_FILE).write_text(json.dumps(recipe.settings, indent=2), encoding="utf-8")
    if checkpoint:
        logger.warning(f"Resuming from {checkpoint}.")
    metrics = trainer.train(resume_from_checkpoint=checkpoint).metrics
    if final_evaluation and dev is not None:
        metrics |= trainer.evaluate()
    trainer.save_model()
    trainer.save_state()
    return metrics


def _checkpoints(output: Path) -> list[Path]:
    folders = [folder for folder in output.glob("checkpoint-*") if folder.name.partition("-")[2].isdigit()]
    return sorted(folders, key=lambda folder: int(folder.name.partition("-")[2]))


def _checkpoint_to_resume(recipe: Recipe, output: Path) -> str | None:
    if recipe.run.overwrite:
        return None
    if (output / "model.safetensors").exists():
        raise WSDError(f"{output} already holds a model. Choose another --output_dir, or add --overwrite true.")
    # Trainer writes its state last, so a checkpoint without it was cut short.
    whole = [folder for folder in _checkpoints(output) if (folder / "trainer_state.json").exists()]
    if not whole:
        return None
    if changed := changed_settings(recipe, output):
        raise WSDError(
            f"{output} holds an unfinished run with another {', '.join(changed)}. Choose another --output_dir, "
            f"add --overwrite true, or go on regardless with --resume_from_checkpoint {whole[-1]}."
        )
    return str(whole[-1])


def changed_settings(recipe: Recipe, output: Path) -> list[str]:
    """Return the settings in which a recipe differs from the run in `output`."""
    saved = output / RECIPE_FILE
    before = json.loads(saved.read_text(encoding="utf-8")) if saved.exists() else {}
    return sorted(name for name in before | recipe.settings if before.get(name) != recipe.settings.get(name))


def load_data(run: RunArguments) -> tuple[Any, Any]:
    dev = load_corpus(run.eval_data, max_words=run.passage_words) if run.eval_data else None
    train = load_corpus(run.train_data, max_words=run.passage_words, names=run.names)
    counts = None if run.long_tail is None else count_senses(train)
    if run.held_out_documents:
        train, held_out = hold_out_documents(train, run.held_out_documents)
        dev = held_out if dev is None else dev
    return train if run.long_tail is None else long_tail(train, run.long_tail, counts), dev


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
        for own, theirs in zip(model.encoders(), trained.encoders(), strict=True):
            own.load_state_dict(theirs.state_dict())
        alike = getattr(model.config, "adapter_alpha", None) == getattr(trained.config, "adapter_alpha", None)
    except (RuntimeError, ValueError):
        alike = False
    if not alike:
        raise WSDError(f"The encoders of {name} do not fit. Give this recipe the same backbone, tuning and adapters.")
    model.config.history = trained.config.history
