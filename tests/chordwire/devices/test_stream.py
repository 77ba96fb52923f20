import numpy as np
import pytest

from chordwire.devices.stream import SoundLoop


@pytest.mark.parametrize(("channels", "frame"), [(2, [0.5, 0.25]), (1, [0.375])])
def test_stereo_reaches_each_speaker_and_its_mean_is_what_was_played(channels, frame):
    loop = SoundLoop(channels)
    loop.put(np.float32([[0.5, 0.25]]), 1)
    assert loop.samples[1].tolist() == frame
    assert loop.take(3).tolist() == [0, 0.375, 0]
