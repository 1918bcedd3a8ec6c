import pytest

from tests.faults.soak import SAMPLES, find_growth


@pytest.mark.parametrize(
    ("megabytes", "is_flat"),
    [
        (lambda sample: 100 + 3 * min(sample, 15), True),
        (lambda sample: 100 + 50 * (sample % 7 == 0), True),
        (lambda sample: 100 + sample / 4, False),
    ],
    ids=["warming up", "spikes", "leak"],
)
def test_the_soak_tells_a_leak_from_warming_up_and_from_spikes(megabytes, is_flat):
    assert (not find_growth({("web", "MB"): list(map(megabytes, range(SAMPLES)))})) is is_flat
