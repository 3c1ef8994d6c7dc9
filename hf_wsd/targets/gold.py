"""Checking gold senses against candidates before anything is trained on them or scored."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from ..corpora import Record, Target
from ..errors import WSDError
from ..inventory.pos import split_sense_key
from ..inventory.xl_wsd import BABELNET_PREFIX
from .resolver import TargetResolver

logger = logging.getLogger(__name__)


def align_with_gold(records: Iterable[Record], resolver: TargetResolver) -> list[Record]:
    """Return the records with any missing lemma and part of speech taken from the gold sense.

    A gold sense may have any name that `SenseInventory.find` knows. One that is no candidate is an error. The
    exception is a key of the target's own lemma that the inventory lacks, as keys from another WordNet version are,
    or a BabelNet id that an XL-WSD inventory does not list for the lemma: those are counted and reported.
    """
    lacking: list[str] = []

    def align(record: Record, index: int, target: Target) -> Target:
        if not target.gold:
            return target
        names = target.gold
        lemmas: set[str | None] = set()

        def key_of(name: str) -> str:
            sense = resolver.named(name, record.text, target)
            return name if sense is None else sense.key

        if target.candidates is not None:
            keys = {
                candidate.sense: key_of(candidate.sense) if candidate.definition is None else candidate.sense
                for candidate in target.candidates
            }
            offered = list(keys.values())
            target = replace(target, gold=tuple(keys.get(name) or key_of(name) for name in target.gold))
        else:
            senses_of = {
                (lemma, pos): resolver.senses(lemma, pos, record.text[start:end])
                for start, end, lemma, pos in resolver.analyses(record.text, target)
            }
            offered = [sense.key for senses in senses_of.values() for sense in senses]
            target = replace(target, gold=tuple(name if name in offered else key_of(name) for name in target.gold))
            lemmas = {target.lemma, *(lemma for lemma, _ in senses_of)}
            for (lemma, pos), senses in senses_of.items():
                if any(sense.key in target.gold for sense in senses):
                    target = replace(target, lemma=lemma, pos=pos)
                    break
        for key, name in zip(target.gold, names, strict=True):
            if key in offered:
                continue
            spelled = split_sense_key(key)
            other_version = spelled is not None and spelled[0] in lemmas and key not in resolver.inventory
            babelnet = all(sense_id.startswith(BABELNET_PREFIX) for sense_id in (key, *offered))
            if not (other_version or (babelnet and (offered or not resolver.inventory.is_english))):
                listed = ", ".join(offered[:3]) + (f" and {len(offered) - 3} more" if len(offered) > 3 else "")
                raise WSDError(
                    f"{record.locate(index)}: the gold sense {name!r} is not one of its candidates "
                    f'({listed or "it has none"}). Check its "gold", "lemma" and "pos".'
                )
            lacking.append(f"{key!r} at {record.locate(index)}")
        return target

    aligned = [
        replace(record, targets=record.targets and tuple(align(record, *item) for item in enumerate(record.targets)))
        for record in records
    ]
    if lacking:
        logger.warning(
            f"{len(lacking):,} gold keys are not in {resolver.inventory.name}, for example {lacking[0]}. "
            "Training leaves them out, and no answer can match them."
        )
    return aligned
