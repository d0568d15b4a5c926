import re
from pathlib import Path

import pytest

PAGE = Path(__file__).resolve().parents[3] / "docs" / "custom-policies.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("index", range(5))
def test_example_runs(index):
    assert len(EXAMPLES) == 5
    exec(EXAMPLES[index], {"__name__": "__main__"})
