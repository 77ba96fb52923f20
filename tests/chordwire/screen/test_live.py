"""The whole of `chordwire live` on a terminal, between a singer and a synthesizer on JACK."""

import re

from support.jack_command import START_S, live_command
from support.jack_server import JackServer, MidiRecorder, Player, left_hanging, note_ons
from support.sounds import line, sing
from support.terminal import Terminal

TUNE = [60, 64, 67, 64]


def test_keys_act_on_the_music_and_leave_nothing_hanging(tmp_path):
    command = live_command(tmp_path, "jack", "--bpm", "120", "--midi-out", "recorder", "--no-sound")
    with JackServer("screen", period=1024) as server:
        player, recorder = Player(server), MidiRecorder(server)
        with Terminal(command, server.env) as terminal:

            def press(keys, shown):
                terminal.type(keys)
                terminal.wait_until(lambda: re.search(shown, terminal.text))

            def sent(note):
                return note in (on.note for on in note_ons(recorder.messages, channel=0))

            terminal.wait_until(lambda: "will join in" in terminal.text, START_S)
            server.connect("player:out", "Chordwire:audio_in")
            player.play(line(sing, TUNE, 0.5), loop=True)
            terminal.wait_until(lambda: note_ons(recorder.messages, channel=1))
            press("", r"(?s)delay \d+ ms.*bpm 120.*G4 +[▀▄█]")

            press("\x1b[A", r"transpose \+1")
            terminal.wait_until(lambda: sent(68))
            press("p", "preset solo")
            press("s", "style general")
            press("s", r"style (?!general|off)")
            press("r", r"pattern (?!held)")
            press("h", "HOLD")
            press("m", "MUTED")
            terminal.wait_until(lambda: not left_hanging(recorder.messages))
            press("m\x1b[A", r"transpose \+2")
            terminal.wait_until(lambda: sent(69))
            terminal.type(" ")
            terminal.wait_until(lambda: any(m.is_cc(123) for m in recorder.messages))
            terminal.wait_until(lambda: left_hanging(recorder.messages))
            press("q", r"Saved")
            terminal.wait_until(lambda: terminal.process.poll() is not None)
            terminal.wait_until(lambda: not left_hanging(recorder.messages))
            assert terminal.process.returncode == 0
            assert b"Traceback" not in terminal.output
    assert len(list(tmp_path.glob("take-*.mid"))) == 1
