"""Kinds of schedules that people write. This file is valid Python 3.7.

``files/python37_schedules.json`` is ``data_to_json(make_schedules(stable_baselines.common.schedules))`` as written by
Stable Baselines 2.10.2 on Python 3.7, with this file's code in ``__main__``.
"""

import bisect
import functools
import math
from math import cos, pi

import numpy as np

BASE = 3e-4
CONFIG = {"rate": 1e-3, "floor": 1e-5, "drops": [0.7, 0.3]}
MILESTONES = [(0.8, 1e-3), (0.4, 5e-4), (0.1, 1e-4)]
RATES = np.array([1e-5, 1e-4, 1e-3])


def smooth(fraction, power=2):
    return fraction**power


def stepped(progress):
    for threshold, rate in MILESTONES:
        if progress > threshold:
            return rate
    return 1e-5


def halved(progress):
    rate = CONFIG["rate"]
    for index, drop in enumerate(CONFIG.get("drops")):
        if progress > drop:
            break
        rate *= 0.5 + index / 10
    return max(rate, CONFIG["floor"])


def counted_down(progress):
    rate, left = BASE, 1.0
    while left > progress + 0.05:
        left -= 0.2
        rate /= 2
    return rate


def chatty(progress):
    assert 0 <= progress <= 1, "out of range"
    print("rate %f" % progress, "{:.2f}".format(progress), f"{progress:.1f}")  # noqa: UP031, UP032
    return BASE * progress


def with_helper(progress):
    import math as maths

    done = 1 - progress

    def decay(scale=3.0):
        return maths.exp(-scale * done)

    return BASE * decay()


def between(progress, start, end=0.0, *, power=1):
    return end + (start - end) * progress**power


class Warmup:
    share = 0.1

    def __init__(self, peak):
        self.peak = peak

    @property
    def floor(self):
        return self.peak / 100

    @staticmethod
    def clamp(value):
        return min(1.0, value)

    def __call__(self, progress):
        return self.floor + self.peak * self.clamp((1 - progress) / self.share) * progress


class Steeper(Warmup):
    share = 0.5

    def value(self, progress):
        return 2 * self(progress)


def make_schedules(library):
    linear = library.LinearSchedule(100, final_p=1e-5, initial_p=1e-3)
    linear_class = library.LinearSchedule
    pieces = library.PiecewiseSchedule([(0, 1e-3), (0.5, 2e-4), (0.9, 1e-4)], outside_value=1e-5)
    return {
        "global": lambda f: f * BASE,
        "default": lambda f, rate=2e-4: rate * smooth(f, power=3),
        "cosine": lambda f: 0.5 * BASE * (1 + math.cos(math.pi * (1 - f))),
        "imported_names": lambda f: BASE * abs(cos(pi * f / 3)),
        "numpy": lambda f: np.clip(np.exp(-5 * (1 - f)) * BASE, a_min=2e-5, a_max=None),
        "interp": lambda f: float(np.interp(f, [0, 0.5, 1], RATES)),
        "indexed": lambda f: RATES[min(int(f * len(RATES)), 2)] + RATES[1:].mean(),
        "bisect": lambda f: BASE * 0.1 ** bisect.bisect_right([0.3, 0.6], 1 - f),
        "conditional": lambda f: 1e-3 if 0.25 < f <= 0.75 and not f == 0.5 else (f > 0.9 or 0.5) * BASE,  # noqa: SIM201
        "rounded": lambda f: round(BASE * 0.9 ** ((1 - f) * 100 // 10) - (-f % 0.3) / 1e5, 7),
        "generator": lambda f: BASE * 0.5 ** sum(f < drop for drop in CONFIG["drops"]),
        "comprehension": lambda f: max([rate for edge, rate in MILESTONES if f >= edge] + [1e-6]),
        "stepped": stepped,
        "halved": halved,
        "while": counted_down,
        "chatty": chatty,
        "helper": with_helper,
        "partial": functools.partial(between, start=1e-3, end=1e-4, power=2),
        "object": Warmup(1e-3),
        "method": Steeper(1e-3).value,
        "library_method": linear.value,
        "library_object": lambda f: linear.value(100 * (1 - f)),
        "piecewise": lambda f: pieces.value(1 - f),
        "library_class": lambda f: linear_class(1, 1e-3, 1e-4).value(f),
        "library_function": library.double_middle_drop,
    }
