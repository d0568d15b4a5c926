"""Where the stream of metrics can go: a CSV file, MLflow, and Weights & Biases."""

import math
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Optional

from baselines_tf2._extras import require
from baselines_tf2.reporting.evaluation_files import set_aside
from baselines_tf2.reporting.log_formats import PathLike
from baselines_tf2.reporting.log_readers import read_csv
from baselines_tf2.reporting.metrics import STEP, MetricsWriter, RunInfo
from baselines_tf2.reporting.tables.cells import format_row, open_log
from baselines_tf2.storage.paths import writing

__all__ = ["CSVWriter", "MLflowWriter", "MetricsWriter", "RunInfo", "WandbWriter"]


class CSVWriter(MetricsWriter):
    """One line for each row, with the timestep first. ``logger.read_csv`` reads the file.

    A model that trains on adds to the file that it finds, and a new model's run renames that file.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self._keys: list[str] = []

    def start(self, run: RunInfo) -> None:
        rows = self._rows() if self.path.is_file() and (run.continues or self._keys) else None
        if rows is None or not all(STEP in row for row in rows):
            set_aside(self.path)
            rows = []
        while run.resumes and rows and rows[-1][STEP] > run.step:
            rows.pop()
        self._replace(rows)

    def write(self, values: Mapping[str, float], step: int) -> None:
        row = {**values, STEP: step}
        if row.keys() - self._keys:
            self._replace([*self._rows(), row])
        else:
            with open_log(self.path, "a") as file:
                file.write(format_row(map(row.get, self._keys)) + "\n")

    def _rows(self) -> list[dict[str, Any]]:
        rows = read_csv(self.path).to_dict("records")
        return [{key: x for key, x in row.items() if not (isinstance(x, float) and math.isnan(x))} for row in rows]

    def _replace(self, rows: list[dict[str, Any]]) -> None:
        self._keys = list(dict.fromkeys([STEP, *self._keys, *(key for row in rows for key in row)]))
        lines = [self._keys, *(map(row.get, self._keys) for row in rows)]
        with writing(self.path) as file:
            file.write("".join(format_row(line) + "\n" for line in lines).encode(errors="backslashreplace"))


class MLflowWriter(MetricsWriter):
    """Logs the hyperparameters and the metrics to one MLflow run, whose id is ``run_id`` once it has started.

    Within ``mlflow.start_run()``, a writer without arguments uses that run and leaves it open.

    :param experiment: its name, which is created if need be; by default ``$MLFLOW_EXPERIMENT_NAME``, or ``Default``.
    :param run_name: by default ``learn``'s ``tb_log_name``.
    :param tracking_uri: by default MLflow's own, which follows ``$MLFLOW_TRACKING_URI``.
    :param run_id: an earlier run to carry on.
    """

    def __init__(
        self,
        experiment: Optional[str] = None,
        run_name: Optional[str] = None,
        tracking_uri: Optional[str] = None,
        run_id: Optional[str] = None,
        tags: Optional[Mapping[str, str]] = None,
    ) -> None:
        self._mlflow: Any = require("mlflow", "mlflow-skinny sqlalchemy alembic", "MLflowWriter")
        self.experiment, self.run_name, self.run_id, self.tags = experiment, run_name, run_id, dict(tags or {})
        self._may_join = not (experiment or run_name or tracking_uri or run_id)
        self._joined = False
        try:
            self.client = self._mlflow.MlflowClient(tracking_uri)
        except self._mlflow.MlflowException as error:
            raise ValueError(
                f"MLflow cannot use {tracking_uri or self._mlflow.get_tracking_uri()}: {error} Give a server or "
                "a database as tracking_uri or $MLFLOW_TRACKING_URI. A database needs: pip install sqlalchemy alembic"
            ) from error

    def start(self, run: RunInfo) -> None:
        active = self._mlflow.active_run() if self._may_join else None
        if active is not None:
            self.run_id, self._joined = active.info.run_id, True
        elif self.run_id is None:
            self.run_id = self.client.create_run(self._experiment_id(), run_name=self.run_name or run.name).info.run_id
        elif not self._joined:
            self.client.update_run(self.run_id, status="RUNNING")
        known, entities = self.client.get_run(self.run_id).data.params, self._mlflow.entities
        # MLflow refuses to change a parameter.
        params = [entities.Param(key, str(x)) for key, x in run.hyperparameters.items() if key not in known]
        tags = [entities.RunTag(key, str(x)) for key, x in self.tags.items()]
        self.client.log_batch(self.run_id, params=params, tags=tags)

    def _experiment_id(self) -> str:
        name = str(self.experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME") or "Default")
        found = self.client.get_experiment_by_name(name)
        return self.client.create_experiment(name) if found is None else found.experiment_id

    def write(self, values: Mapping[str, float], step: int) -> None:
        now, metric = int(time.time() * 1000), self._mlflow.entities.Metric
        self.client.log_batch(self.run_id, [metric(_mlflow_key(key), x, now, step) for key, x in values.items()])

    def end(self, failed: bool) -> None:
        if not self._joined:
            self.client.set_terminated(self.run_id, "FAILED" if failed else "FINISHED")


def _mlflow_key(key: str) -> str:
    """MLflow takes only names that are also plain relative paths."""
    return "/".join(re.sub(r"[^\w. -]|^\.|^$", "_", part) for part in key.split("/"))


class WandbWriter(MetricsWriter):
    """Logs the hyperparameters and the metrics to one Weights & Biases run, which is ``run`` once it has started.

    After ``wandb.init()``, a writer without arguments uses that run and leaves it open.

    :param run_name: by default ``learn``'s ``tb_log_name``.
    :param run_id: an earlier run to carry on.
    :param options: for ``wandb.init``, such as ``project`` and ``mode="offline"``.
    """

    def __init__(self, run_name: Optional[str] = None, run_id: Optional[str] = None, **options: Any) -> None:
        self._wandb: Any = require("wandb", "wandb", "WandbWriter")
        self.run_id = run_id
        self.options = ({"name": run_name} if run_name else {}) | ({"id": run_id, "resume": "allow"} if run_id else {})
        self.options |= options
        self.run: Any = None
        self._owns_run = self._failed = False

    def start(self, run: RunInfo) -> None:
        if self.run is None:
            self._owns_run = bool(self.options) or self._wandb.run is None
            self.run = self._new_run(run.name) if self._owns_run else self._wandb.run
            self.run_id = self.run.id
            # W&B's own step may only grow, which num_timesteps does not when learn is called again.
            self.run.define_metric("*", step_metric=STEP)
        self.run.config.update(dict(run.hyperparameters), allow_val_change=True)

    def _new_run(self, name: str) -> Any:
        try:
            return self._wandb.init(**{"name": name, "reinit": "create_new", **self.options})
        except self._wandb.Error as error:
            raise ValueError(
                f"Weights & Biases cannot start a run: {error} Without an account, set WANDB_MODE=offline."
            ) from error

    def write(self, values: Mapping[str, float], step: int) -> None:
        self.run.log({**values, STEP: step})

    def end(self, failed: bool) -> None:
        self._failed = failed

    def close(self) -> None:
        if self._owns_run and self.run is not None:
            self.run.finish(exit_code=int(self._failed))
        self.run = None
