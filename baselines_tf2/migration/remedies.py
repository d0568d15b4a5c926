"""What to do when an old script dies of a change in the world around it."""

import re
from typing import Optional


def _install(packages: str, extra: str) -> str:
    return f'Install the extra "{extra}" of baselines_tf2, or run: pip install {packages}'


_CAME_ALONG = "Stable Baselines used to install this package. "
#: For each package that may be missing.
PACKAGES = {
    **{name: _CAME_ALONG + _install(name, "legacy") for name in ("joblib", "scipy", "matplotlib")},
    "cv2": _CAME_ALONG + _install("opencv-python-headless", "legacy"),
    "PIL": _CAME_ALONG + _install("pillow", "legacy"),
    "mpi4py": _install("mpi4py mpich", "mpi"),
    "tensorboard": _install("tensorboard", "tensorboard"),
    "Box2D": 'Run: pip install "gymnasium[box2d]"',
    "pyglet": 'gym used to install pyglet. Run: pip install "pyglet<2"',
    "future": "gym used to install this package. Run: pip install future",
    "atari_py": "atari_py is no longer maintained. Import ale_py instead. " + _install("ale-py", "atari"),
    "mujoco_py": "mujoco_py is no longer maintained. Use the mujoco package, and gymnasium's -v5 ids.",
    "imp": "Python 3.12 removed imp. Use importlib, or run the script with Python 3.11.",
    "distutils": "Python 3.12 removed distutils. Run: pip install setuptools",
    "pkg_resources": 'setuptools has removed pkg_resources. Run: pip install "setuptools<81"',
    "dummy_threading": "Python 3.9 removed dummy_threading. Import threading instead.",
    **{
        name: f"Python has removed {name} since 3.11. Use Python 3.11, or run: pip install standard-{name}"
        for name in ("aifc", "asynchat", "asyncore", "cgi", "cgitb", "chunk", "imghdr", "pipes", "telnetlib", "xdrlib")
    },
}
_OLD_NUMPY = _install('"numpy<2.3"', "legacy")
_LACKS = r"(?:module '{0}' has no attribute '({1})'|cannot import name '({1})' from '{0}')"
# For other errors, by a pattern of their last line.
_ERRORS = {
    r"not numpy\.bool|'numpy\.bool' object cannot be interpreted as an integer": (
        f"NumPy 2.3 no longer takes a comparison's result as an index. {_OLD_NUMPY}"
    ),
    r"ndarray' object has no attribute 'tostring'|binary mode of fromstring is removed": (
        f"NumPy 2.3 removed this. {_OLD_NUMPY}"
    ),
    r"only 0-dimensional arrays can be converted": f"NumPy 2.4 no longer takes such an array as a number. {_OLD_NUMPY}",
    r"setting an array element with a sequence\.$": (
        f"If that sequence is an array of one element, NumPy 2.4 no longer takes it as a number. {_OLD_NUMPY}"
    ),
    r"inhomogeneous shape": (
        "NumPy no longer makes an array of parts that differ in shape. Pass dtype=object, or take the number out of "
        "a one-element array with .item()."
    ),
    r"arrays to stack must be passed as a": "NumPy no longer stacks a generator or a map. Put list() around it.",
    r"histogram\w*\(\) got an unexpected keyword argument 'normed'": "NumPy has removed normed. Write density.",
    r"invalid mode: '\w*U": "Python 3.11 removed the mode U, which is the default for text. Leave the letter out.",
    r"JSONDecoder.* unexpected keyword argument 'encoding'": "Python 3.9 removed json's encoding. Leave it out.",
    r"'HTMLParser' object has no attribute 'unescape'": "Python 3.9 removed this method. Write html.unescape.",
    r"Task' has no attribute '(all_tasks|current_task)'": "Python 3.9 made these functions of asyncio itself.",
    r"Unable to avoid copy": "In NumPy 2, copy=False forbids a copy. Write np.asarray(x).",
    r"Python integer -?\d+ out of bounds for u?int": (
        "NumPy 2 no longer widens or wraps a small integer type. Convert the value first, with int() or .astype(int)."
    ),
    r"`(ptp|itemset)` was removed|ndarray' object has no attribute '(ptp|itemset)'": (
        "NumPy 2 removed this method. Write np.ptp(x), or x[index] = value."
    ),
    _LACKS.format("numpy", "fv|[ip]?pmt|m?irr|nper|n?pv|rate"): (
        "NumPy's financial functions are now in numpy_financial. Run: pip install numpy-financial"
    ),
    r"(was|were) removed in (the )?NumPy|No module named 'numpy\.|" + _LACKS.format(r"numpy[\w.]*", r"\w+"): (
        "If this name was in NumPy 1, its successor is in https://numpy.org/doc/stable/numpy_2_0_migration_guide.html"
    ),
    r"compiled using NumPy 1|numpy\.dtype size changed|numpy\.core\.multiarray failed to import": (
        "The package that was being imported was built for NumPy 1. Install a newer release of it."
    ),
    r"Population must be a sequence": "Since Python 3.11, random.sample needs a sequence. Pass it list(population).",
    r"The only supported seed types": "Since Python 3.11, random.seed refuses NumPy's integers. Pass it int(seed).",
    r"Element(Tree)?' object has no attribute 'get(children|iterator)'": (
        "Python 3.9 removed this method. Write list(element) for getchildren, and element.iter() for getiterator."
    ),
    r"'array\.array' object has no attribute '(to|from)string'": "Python 3.9 renamed these to tobytes and frombytes.",
    _LACKS.format("asyncio", "coroutine"): "Python 3.11 removed asyncio.coroutine. Write async def.",
    _LACKS.format("cgi", "escape|parse_qsl?"): "Python 3.8 moved these to html.escape and urllib.parse.",
    _LACKS.format("inspect", "formatargspec"): "Python 3.11 removed formatargspec. Write str(inspect.signature(f)).",
    _LACKS.format("platform", "dist|linux_distribution"): "Python 3.8 removed this. Use the package distro.",
    r"load\(\) missing 1 required positional argument: 'Loader'": "PyYAML 6 needs a loader. Use yaml.safe_load.",
    _LACKS.format(r"scipy\.misc", r"im\w+|toimage"): "SciPy has removed its image functions. Use Pillow's or OpenCV's.",
    _LACKS.format(r"sklearn\.externals", "joblib"): "scikit-learn no longer holds joblib. Write: import joblib",
    r"'(DataFrame|Series)' object has no attribute '(append|as_matrix|ix|iteritems)'": (
        "pandas has removed this. Write pd.concat for append, to_numpy for as_matrix, loc or iloc for ix, and items "
        "for iteritems."
    ),
    r"fillna\(\) got an unexpected keyword argument 'method'": "pandas has removed method. Call ffill or bfill.",
    r"(float|int)\(\) argument must be .* not 'Series'": "pandas no longer takes a Series as a number. Call item().",
    _LACKS.format(r"tensorboard\.summary", r"\w+_pb"): "TensorBoard keeps this in tensorboard.summary.v1. Import that.",
    r"No module named '(tensorflow\.)?keras\.|" + _LACKS.format(r"[\w.]*keras[\w.]*", r"\w+"): (
        "Keras is version 3 here. Import from keras.layers, keras.models and the like, or import tf_keras for Keras 2."
    ),
    r"Attempting to capture an EagerTensor without building a function": (
        "A tensor, a variable or a Keras model was made outside the graph that uses it. Build the whole network "
        "inside `with tf.get_default_graph().as_default():`."
    ),
    r"cannot load MPI library": PACKAGES["mpi4py"],
}


def remedy_for(error: BaseException) -> Optional[str]:
    """One line, or None. The text is searched, because a worker's error arrives as text within another."""
    text = str(error)
    missing = re.search(r"No module named '(\w+)'", text)
    if missing:
        return PACKAGES.get(missing[1])
    return next((remedy for pattern, remedy in _ERRORS.items() if re.search(pattern, text)), None)
