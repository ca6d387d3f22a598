"""A run on disk: `config.json`, `metrics.jsonl` and the latest Orbax checkpoint."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
from jaxtyping import PyTree

from nap_jax.core.errors import InputError
from nap_jax.io.atomic import write_text

FORMAT_VERSION = 1

History = list[dict[str, Any]]


def saved_settings(folder: Path) -> dict[str, Any] | None:
    """Those of the run in this folder, if it holds one."""
    if not (folder / "config.json").exists():
        return None
    try:
        return json.loads((folder / "config.json").read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{folder}: its config.json is damaged.") from error


class RunFolder:
    def __init__(self, folder: Path, settings: Mapping[str, Any]) -> None:
        """Start a run in `folder`, or open the one there if it has the same `settings`."""
        import orbax.checkpoint as ocp  # Slow to import, and only checkpointed runs need it.

        self._folder, self._args = folder, ocp.args
        config = json.loads(json.dumps({"format_version": FORMAT_VERSION, **settings}))
        if (saved := saved_settings(folder)) is None:
            self._write("config.json", json.dumps(config, indent=2) + "\n")
        elif changed := [name for name, value in config.items() if saved.get(name) != value]:
            raise InputError(
                f"{folder}: it holds a run that differs in {' and '.join(changed)}; "
                "choose another folder, or delete this one."
            )
        options = ocp.CheckpointManagerOptions(
            max_to_keep=1, enable_async_checkpointing=False, cleanup_tmp_directories=True
        )
        self._checkpoints = ocp.CheckpointManager(folder.resolve() / "checkpoints", options=options)

    def restore(self, state: PyTree) -> tuple[PyTree, History]:
        """The latest checkpoint; or `state` and no history, where there is none yet."""
        step = self._checkpoints.latest_step()
        if step is None:
            return state, []
        wanted = self._args.Composite(
            state=self._args.StandardRestore(jax.device_get(state)), log=self._args.JsonRestore()
        )
        saved = self._checkpoints.restore(step, args=wanted)
        return jax.device_get(saved["state"]), saved["log"]["history"]

    def save(self, state: PyTree, history: History) -> None:
        # The log goes first: a kill in between repeats this check, and so rewrites it.
        self._write("metrics.jsonl", "".join(json.dumps(check) + "\n" for check in history))
        both = self._args.Composite(
            state=self._args.StandardSave(state), log=self._args.JsonSave({"history": history})
        )
        self._checkpoints.save(history[-1]["step"], args=both)

    def _write(self, name: str, text: str) -> None:
        if jax.process_index() == 0:
            write_text(self._folder / name, text)
