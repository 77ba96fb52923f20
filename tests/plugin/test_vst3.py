"""The VST3 in pedalboard, whose host is JUCE's. It passes on no MIDI, so the read-outs tell."""

import gc
import os
import re
import weakref

import numpy as np
import pedalboard
import pytest

from support import sounds
from support.jack_server import wait_until
from support.plugin import engines_of, memory_of

RATE, BLOCK = 48_000, 480


def parameter(plugin, name):
    [found] = [each for each in plugin._parameters if each.name == name]
    return found


def set_to(plugin, name, text):
    parameter(plugin, name).raw_value = parameter(plugin, name).get_raw_value_for_text(text)


def shown(plugin, name):
    """With no window, the host reads the outputs again only when it has loaded a state."""
    plugin.raw_state = plugin.raw_state
    return parameter(plugin, name).string_value


def saved_values(plugin):
    """Return the parameters in DPF's part of the state that the host would save."""
    part = re.search(rb"parameters_begin__\0(.*)\0__dpf_parameters_end", plugin.preset_data, re.S)
    words = part[1].decode().split("\0")
    return dict(zip(words[::2], map(int, words[1::2]), strict=True))


def run(plugin, audio):
    return plugin.process(np.asarray(audio, np.float32), RATE, BLOCK, reset=False)


@pytest.fixture(scope="module")
def plugin(home):
    """pedalboard unloads a plugin only when it is collected, and pytest would hold on to it."""
    loaded = pedalboard.load_plugin(str(home / ".vst3/Chordwire.vst3"))
    yield weakref.proxy(loaded)
    del loaded
    gc.collect()
    assert not engines_of(os.getpid())


def test_a_parameter_set_before_the_first_block_is_saved_and_comes_back(plugin):
    assert saved_values(plugin)["delay"] == 1
    set_to(plugin, "Transpose", "-5")
    assert saved_values(plugin)["transpose"] == -5
    project = plugin.raw_state
    set_to(plugin, "Transpose", "0")
    assert saved_values(plugin)["transpose"] == 0
    plugin.raw_state = project
    assert parameter(plugin, "Transpose").string_value == "-5"
    set_to(plugin, "Transpose", "0")


@pytest.mark.parametrize("channels", [1, 2])
def test_a_mono_or_stereo_track_passes_through_and_is_heard(plugin, channels):
    def listening():
        run(plugin, np.zeros((channels, BLOCK)))
        return shown(plugin, "Status") == "Listening"

    wait_until(listening, "the engine", 300)
    run(plugin, np.zeros((channels, RATE // 2)))
    assert shown(plugin, "Note heard") == "-"
    [memory] = map(memory_of, engines_of(os.getpid()))
    sung = np.tile(sounds.sing(57, 0.7)[: 60 * BLOCK], (channels, 1))
    for block in np.split(sung, 60, axis=1):
        assert np.array_equal(run(plugin, block), block)
        wait_until(lambda: memory.blocks_read == memory.blocks_written, "the block")
    assert shown(plugin, "Note heard") == "A3"
    assert -20 < int(shown(plugin, "Input level")) < 0


def test_the_host_is_told_of_a_change_of_delay(plugin):
    assert plugin.reported_latency_samples == 0
    set_to(plugin, "Delay", "Aligned")
    for _ in range(3):
        run(plugin, np.zeros((2, BLOCK)))
    assert plugin.reported_latency_samples == round(0.16 * RATE) + BLOCK


@pytest.mark.parametrize("name", ["Delay", "Take own presets"])
def test_a_host_that_offers_only_what_it_can_automate_offers_these(plugin, name):
    assert parameter(plugin, name).is_automatable
