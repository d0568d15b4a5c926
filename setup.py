"""Packaging."""

from pathlib import Path

from setuptools import find_packages, setup

EXTRAS = {
    "mpi": ["mpi4py>=4.0", "mpich>=4.2"],
    "tensorboard": ["tensorboard>=2.19"],
    "plot": ["matplotlib>=3.8", "scipy>=1.13"],
    "tune": ["optuna>=4.0"],
    "mlflow": ["mlflow-skinny>=3.0", "sqlalchemy>=2.0", "alembic>=1.13"],  # the last two for its default database
    "wandb": ["wandb>=0.20"],
    "atari": ["ale-py>=0.11", "opencv-python-headless>=4.10"],
    "brax": ["brax>=0.14", "mujoco<4", "mujoco-mjx<4"],  # Brax 0.14 reads model fields that MuJoCo 4 has dropped
    "box2d": ["gymnasium[box2d]"],
    "mujoco": ["gymnasium[mujoco]"],
    "onnx": ["tf2onnx>=1.17", "onnx>=1.17", "onnxruntime>=1.20"],
    "litert": ["ai-edge-litert>=2.0"],
    "render": ["pygame-ce>=2.5"],
    # What Stable Baselines installed, which old projects import without asking for it, and a NumPy that they run on:
    # 2.3 refuses to index a list with the result of a comparison, and 2.4 to use an array of one element as a number.
    "legacy": ["joblib>=1.3", "opencv-python-headless>=4.10", "scipy>=1.13", "matplotlib>=3.8", "numpy<2.3"],
    "video": ["imageio-ffmpeg>=0.5", "pygame-ce>=2.5"],
}
TEST_TOOLS = ["pytest>=8", "pytest-xdist>=3.5", "hypothesis>=6.100", "joblib>=1.3", "scipy>=1.13"]
TOOLS = [
    "ruff>=0.6",
    "import-linter>=2.18",
    "pytype>=2024.10.11; python_version < '3.13'",
    "mypy>=1.13",
    "sphinx>=8",
    "myst-parser>=4",
    "furo>=2024.8",
]
TESTED_EXTRAS = ["mpi", "tensorboard", "plot", "atari", "video", "onnx", "litert", "tune", "mlflow"]
TEST = TEST_TOOLS + [need for name in TESTED_EXTRAS for need in EXTRAS[name]]

setup(
    name="baselines_tf2",
    version="0.2.0",
    description="Stable Baselines 2 on TensorFlow 2, Keras 3 and gymnasium",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    packages=find_packages(include=["baselines_tf2", "baselines_tf2.*"]),
    package_data={"baselines_tf2": ["py.typed", "**/*.pyi", "cli/presets/**/*.yml"]},
    entry_points={"console_scripts": ["baselines-tf2 = baselines_tf2.cli:main"]},
    python_requires=">=3.11",
    install_requires=[
        "tensorflow>=2.19",  # engine/versions.py lists the releases whose internals are used
        "tensorflow-probability[tf]>=0.25",
        "keras>=3.12",
        "numpy>=2.0,<2.6",  # TensorFlow 2.22.1 cannot be imported with 2.6
        "gymnasium>=1.2",
        "cloudpickle>=3.0",
        "pandas>=2.2.2",
        "tqdm>=4.66",
        "pyyaml>=6.0",
        "threadpoolctl>=3.5",
    ],
    extras_require={**EXTRAS, "test": TEST, "dev": TEST + TOOLS + EXTRAS["wandb"] + EXTRAS["legacy"]},
)
