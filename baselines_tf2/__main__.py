"""``python -m baselines_tf2``."""

import sys

from baselines_tf2.cli import main

if __name__ == "__main__":
    sys.exit(main())
