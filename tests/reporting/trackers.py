"""MLflow and Weights & Biases on a local folder, with everything that would reach another machine switched off."""

import os

import pytest


def _confine(monkeypatch, prefix, variables):
    for name in [name for name in os.environ if name.startswith(prefix)]:
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(prefix + name, str(value))


def local_mlflow(monkeypatch, folder):
    variables = {"DISABLE_TELEMETRY": "true", "ALLOW_FILE_STORE": "true", "TRACKING_URI": (folder / "mlruns").as_uri()}
    _confine(monkeypatch, "MLFLOW_", variables)
    return pytest.importorskip("mlflow")


def offline_wandb(monkeypatch, folder):
    variables = {"MODE": "offline", "ERROR_REPORTING": "false", "SILENT": "true", "CONSOLE": "off"}
    variables |= dict.fromkeys(("_DISABLE_STATS", "_DISABLE_META", "_DISABLE_MACHINE_INFO", "DISABLE_GIT"), "true")
    variables |= dict.fromkeys(("DIR", "CONFIG_DIR", "CACHE_DIR", "DATA_DIR"), folder)
    _confine(monkeypatch, "WANDB_", variables)
    wandb = pytest.importorskip("wandb")
    settings = wandb.Settings()
    settings.update_from_env_vars(os.environ)
    assert settings.mode == "offline" and settings.x_disable_stats and settings.x_disable_meta
    return wandb
