"""A model that is ready to translate: checked against this release, with its systems at hand."""

import threading
from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any

from tiaoxu.decoders.specs import DECODERS
from tiaoxu.engine.system import System
from tiaoxu.errors import OptionError
from tiaoxu.features.registry import FEATURES, features_used
from tiaoxu.model.bundle import Bundle, bundled_model
from tiaoxu.model.manifest import Manifest, SystemName, Weights
from tiaoxu.network.weights import NETWORK
from tiaoxu.options import SearchOptions
from tiaoxu.text.casing import Casing
from tiaoxu.text.memory import Memory, by_current_keys
from tiaoxu.util.fingerprints import package_fingerprint
from tiaoxu.util.validation import near_match
from tiaoxu.version import __version__

_SEARCH_FIELDS = tuple(SearchOptions.model_fields)
_OPTION_SETS = 64  # remembered, since resolving takes a twentieth of a short request's time
_LARGEST_WEIGHT = 1000  # far below where single-precision scores would overflow


def component_files(manifest: Manifest) -> set[str]:
    """The files that a model's features and decoders load. They are the same in both forms."""
    names = {NETWORK} if manifest.network else set()
    for system in manifest.systems():
        settings = manifest.decoders[system.decoder]
        names.update(DECODERS[system.decoder].class_for(settings).files)
        for feature in features_used(system, manifest.weights(system)):
            names.update(feature.files(system))
    return names


def _refuse_misspelt_weights(bundle: Bundle, system: SystemName) -> None:
    """The feature that was meant would keep its old weight, and nothing would say so."""
    known = bundle.manifest.decoders[system.decoder].features()
    known.update(name for feature in FEATURES for name in feature.names)
    for name in bundle.manifest.weights(system).keys() - known:
        if meant := near_match(name, known, likeness=0.75):
            raise bundle.damaged(
                f"{system.decoder} has no feature {name!r}; did you mean {meant!r}?"
            )


def open_bundle(folder: Path) -> Bundle:
    """A model's folder, if this release has all that its manifest names."""
    bundle = Bundle(folder)
    for system in bundle.manifest.systems():
        decoder, reordering = system
        if decoder not in DECODERS or reordering not in DECODERS[decoder].reorderings:
            raise bundle.damaged(
                f"decoders: this release has no {decoder} decoder with reordering {reordering}"
            )
        if bundle.manifest.decoders[decoder].rules and not DECODERS[decoder].rules:
            raise bundle.damaged(f"decoders: {decoder} takes no syntactic rules")
        variants = DECODERS[decoder].variants
        if bundle.manifest.decoders[decoder].variant not in (None, *variants):
            raise bundle.damaged(
                f"decoders: {decoder}'s variants are {', '.join(variants) or 'none'}"
            )
        _refuse_misspelt_weights(bundle, system)
    bundle.require(sorted(component_files(bundle.manifest)))
    return bundle


def _pick(option: str, wanted: str | None, available: Mapping[str, object], owner: str) -> str:
    if wanted is not None and wanted not in available:
        raise OptionError(option, f"{owner} has {', '.join(available)}, not {wanted[:20]!r}")
    return wanted or next(iter(available))


class LoadedModel:
    """What all requests to one model share. Safe to share between threads."""

    def __init__(self, folder: Path | None = None) -> None:
        self.bundle = open_bundle(folder or bundled_model())
        self.casing = Casing(self.bundle.casing())
        self.memory = Memory(by_current_keys(self.bundle.memory()))
        self._start({})

    def _start(self, weights: Weights) -> None:
        self.changed_weights = dict(sorted(weights.items()))
        # All that a cached search depends on, besides its request.
        self.identity = (
            __version__,
            package_fingerprint(),
            self.bundle.checksum,
            self.changed_weights,
        )
        self._systems: dict[SystemName, System] = {}
        self._lock = threading.Lock()
        self._resolved = lru_cache(_OPTION_SETS)(self._resolve)

    def with_weights(self, weights: Weights) -> LoadedModel:
        """A copy that shares its tables, in which these replace those of any system."""
        changed = copy(self)
        changed._start(weights)
        return changed

    def choose(self, decoder: str | None, reordering: str | None) -> SystemName:
        """The system that two options name, with the model's defaults."""
        decoders = self.bundle.manifest.decoders
        decoder = _pick("decoder", decoder, decoders, "this model")
        reordering = _pick("reordering", reordering, decoders[decoder].weights, f"its {decoder}")
        return SystemName(decoder, reordering)

    def system(self, name: SystemName) -> System:
        """It is loaded on first use."""
        with self._lock:
            if name not in self._systems:
                self._systems[name] = System(self.bundle, name, self._weights(name))
            return self._systems[name]

    def _weights(self, system: SystemName) -> Weights:
        own = self.bundle.manifest.weights(system)
        for name, value in self.changed_weights.items():
            if name not in own:
                meant = near_match(name, own, likeness=0.75)
                hint = f"did you mean {meant!r}?" if meant else f"it has {', '.join(own)}"
                raise OptionError("weight", f"{'/'.join(system)} has no {name[:40]!r}; {hint}")
            if not abs(value) <= _LARGEST_WEIGHT:
                raise OptionError("weight", f"{name} must be within ±{_LARGEST_WEIGHT}")
        return frozendict({**own, **self.changed_weights})

    def resolve(
        self, options: SearchOptions, has_tree: bool = False
    ) -> tuple[System, SearchOptions]:
        """A request's system, and its search options alone, with the model's defaults filled in."""
        return self._resolved(has_tree, **{name: getattr(options, name) for name in _SEARCH_FIELDS})

    def _resolve(self, has_tree: bool, **given: Any) -> tuple[System, SearchOptions]:
        options = SearchOptions(**given)
        implied = None
        if has_tree or options.parses > 1:
            implied = next(name for name, spec in DECODERS.items() if spec.decoder.takes_parses)
        name = self.choose(options.decoder or implied, options.reordering)
        if options.parses > 1 and (has_tree or not DECODERS[name.decoder].decoder.takes_parses):
            raise OptionError(
                "parses", f"only the {implied} decoder takes it, and not with your own tree"
            )
        system = self.system(name)
        defaults = name._asdict() | {"beam": options.beam or system.beam}
        return system, options.model_copy(update=defaults)
