"""The audio thread's promise, held by a host that dies if it is broken."""

import os
import signal
import subprocess
import time
from pathlib import Path

import mido
import numpy as np

from support import sounds
from support.jack_server import left_hanging, note_ons, wait_until
from support.plugin import engines_of

BLOCK = 480
END_OF_BLOCK = b"\xff"


def test_the_audio_thread_neither_allocates_nor_calls_the_system(home, tmp_path):
    headers = Path(os.environ.get("DPF_PATH", "/usr/share/dpf"), "distrho/src")
    source, program = Path(__file__).with_name("audio_thread.c"), tmp_path / "host"
    subprocess.run(["cc", "-I", headers, source, "-o", program], check=True)
    command = [program, home / ".clap/Chordwire.clap"]
    blocks = sounds.mix([(0.1, sounds.sing(60, 0.8))], seconds=1).reshape(-1, BLOCK)
    parser, messages = mido.Parser(), []

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:

        def play(block):
            host.stdin.write(block.tobytes())
            host.stdin.flush()
            while (byte := host.stdout.read(1)) != END_OF_BLOCK:
                assert byte, f"the host ended with status {host.wait()}"
                parser.feed(byte)
            messages.extend(parser)

        def sing_until_heard():
            for block in blocks:
                play(block)
                time.sleep(0.01)
                if note_ons(messages):
                    return True
            return False

        def silence_until_ended():
            play(np.zeros(BLOCK, np.float32))
            return not left_hanging(messages)

        wait_until(sing_until_heard, "a note", 300)
        (engine,) = engines_of(host.pid)
        os.kill(engine, signal.SIGKILL)
        wait_until(silence_until_ended, "the note to end")

    assert host.returncode == 0
    assert note_ons(messages)[0].note == 60
