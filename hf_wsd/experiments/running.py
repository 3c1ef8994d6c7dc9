"""Training and scoring an experiment's runs. What is finished is kept, so a stopped experiment goes on."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from transformers import AutoTokenizer

from ..corpora import count_senses, long_tail
from ..errors import WSDError
from ..evaluation import Instance, predict_instances
from ..evaluation.evaluating import gold_instances
from ..evaluation.f1 import f1_terms
from ..files import replacing
from ..inference import Predictor
from ..inference.loading import load_saved
from ..inventory import SenseInventory
from ..modeling.backbones import load_backbone
from ..targets.finder import TargetFinder
from ..targets.resolver import TargetResolver
from ..training.data import load_data, load_training_corpus
from ..training.recipe import Recipe
from ..training.resuming import changes, data_hashes, is_finished
from ..training.running import run_recipe
from .correlation import feature_correlations
from .plan import Plan, Run
from .synset_classifier import Encoded, SynsetClassifier, encode_labelled

logger = logging.getLogger(__name__)

#: A run's `parts`: each target's `f1_terms`; `lfs`: whether its gold sense is not the first; and any `correlations`.
Outcome = dict[str, Any]


@dataclass
class TestSet:
    __test__ = False
    name: str
    corpus: Any
    inventory: SenseInventory

    @cached_property
    def resolver(self) -> TargetResolver:
        return TargetResolver(self.inventory, TargetFinder.load())

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.corpus.to_list(), self.inventory.digest())).encode()).hexdigest()


class Experiment:
    def __init__(self, plan: Plan, test_sets: Sequence[TestSet]) -> None:
        self.plan = plan
        self.test_sets = test_sets
        self._encoded: dict[int | None, list[Encoded]] = {}  # The classifier's vectors at each K, for every seed.
        for test_set in test_sets:
            gold_instances(test_set.resolver, test_set.corpus)  # Fail now, not after the first run.

    def outcomes(self, run: Run) -> dict[str, Outcome]:
        """Return a run's outcome on each test set, and do whatever that still needs."""
        recipe, folder = self.plan.recipe_of(run), self.plan.folder(run)
        if run.arm in self.plan.arms:
            self._train(recipe, run)
        files, of_run = {}, (recipe.settings, data_hashes(recipe), self.plan.feature_correlation)
        for test_set in self.test_sets:
            depends_on = json.dumps([test_set.digest, *of_run], sort_keys=True)
            files[test_set.name] = folder / f"_outcome-{hashlib.sha256(depends_on.encode()).hexdigest()[:16]}.json"
        if missing := [self._cut(test_set, run) for test_set in self.test_sets if not files[test_set.name].exists()]:
            folder.mkdir(parents=True, exist_ok=True)
            score = self._of_model if run.arm in self.plan.arms else self._of_baseline
            for test_set, outcome in zip(missing, score(recipe, run, missing), strict=True):
                with replacing(files[test_set.name]) as temporary:
                    temporary.write_text(json.dumps(outcome), encoding="utf-8")
        return {name: json.loads(file.read_text(encoding="utf-8")) for name, file in files.items()}

    def _train(self, recipe: Recipe, run: Run) -> None:
        folder = self.plan.folder(run)
        if recipe.run.overwrite:
            raise WSDError("An experiment overwrites nothing. Choose another --output_dir.")
        if not is_finished(folder):
            logger.warning(f"Training {folder}.")
            run_recipe(recipe, final_evaluation=False)  # Only the test sets' scores are reported.
        elif changed := changes(recipe, folder, data_hashes(recipe)):
            raise WSDError(f"{folder} was trained with another {', '.join(changed)}. Choose another --output_dir.")

    @cached_property
    def _counts(self) -> Counter[str]:
        data = self.plan.recipe_of(next(self.plan.runs())).run
        return count_senses(load_training_corpus(data))

    def _cut(self, test_set: TestSet, run: Run) -> TestSet:
        return test_set if run.k is None else replace(test_set, corpus=long_tail(test_set.corpus, run.k, self._counts))

    def _of_model(self, recipe: Recipe, run: Run, test_sets: list[TestSet]) -> list[Outcome]:
        model, trained = load_saved(str(self.plan.folder(run)), {}, {})
        model.to(recipe.training.device)
        outcomes = []
        for test_set in test_sets:
            predictor = Predictor(model, trained.with_inventory(test_set.inventory))
            outcomes.append(_outcome(predict_instances(predictor, test_set.corpus)))
            if self.plan.feature_correlation:
                outcomes[-1]["correlations"] = feature_correlations(predictor, test_set.corpus)
        return outcomes

    def _of_baseline(self, recipe: Recipe, run: Run, test_sets: list[TestSet]) -> list[Outcome]:
        instances = [gold_instances(test_set.resolver, test_set.corpus) for test_set in test_sets]
        # An answer of every candidate scores what a random one does on average.
        answers: list[list[Sequence[str]]] = [[instance.candidates for instance in of_set] for of_set in instances]
        if run.arm == "synset-classifier":
            answers = self._classify(recipe, run, test_sets)
        return [
            _outcome([replace(one, answers=tuple(keys)) for one, keys in zip(*pair, strict=True)])
            for pair in zip(instances, answers, strict=True)
        ]

    def _classify(self, recipe: Recipe, run: Run, test_sets: list[TestSet]) -> list[list[Sequence[str]]]:
        if run.k not in self._encoded:
            self._encoded[run.k] = self._encode(recipe, [self._cut(test_set, run) for test_set in self.test_sets])
        training, *tests = self._encoded[run.k]
        by_name = {test_set.name: test for test_set, test in zip(self.test_sets, tests, strict=True)}
        classifier = SynsetClassifier(training, run.seed, recipe.training.device)
        return [classifier.answers(by_name[test_set.name]) for test_set in test_sets]

    @staticmethod
    def _encode(recipe: Recipe, test_sets: list[TestSet]) -> list[Encoded]:
        """Return the frozen backbone's vectors of the training data, and then of each test set."""
        name, options = recipe.run.backbone, {"revision": recipe.run.backbone_revision}
        if name is None:
            raise WSDError("The synset classifier needs a recipe with a `backbone`.")
        backbone: Any = load_backbone(name, lambda config: None, {}, options)
        encoder = backbone.eval().to(recipe.training.device), AutoTokenizer.from_pretrained(name, **options)
        training = TestSet("training", load_data(recipe.run)[0], SenseInventory.wordnet())
        return [encode_labelled(*encoder, test_set.resolver, test_set.corpus) for test_set in (training, *test_sets)]


def _outcome(instances: Sequence[Instance]) -> Outcome:
    return {
        "parts": [f1_terms(instance.gold, instance.answers) for instance in instances],
        "lfs": [instance.first_sense not in instance.gold for instance in instances],
    }
