"""Real Chromium against the real studio, with a singer and a synthesizer on JACK.

Each step waits for what it expects and never for a time, so a busy machine only makes it slower.
"""

import os
import re
import signal
import sys
import time
from types import SimpleNamespace

import mido
import pytest
import soundfile
from playwright.sync_api import expect

from chordwire.extras import install_command
from chordwire.song.sheets.reading import read_song
from support.jack_server import JackServer, MidiRecorder, Player, left_hanging, note_ons, wait_until
from support.recordings import write_audio
from support.scores import abc
from support.sounds import line, sing
from support.studio import PATIENCE_S, Studio, button, children_of, choose_files, chromium, visit

TUNE = [60, 64, 67, 64]
MARKUP = "<img src=x onerror=alert(1)>"
# Returns how many chords show, after a look at a take whose own are still being found.
BACK_FROM_A_TAKE_WITHOUT_CHORDS = """async () => {
  const [{ ask }, { showTake }, { place }] = await Promise.all(
    ["connection", "editor", "views"].map((name) => import(`./${name}.js`)));
  const take = await ask("open_take", { name: place().item });
  showTake({ ...take, name: "other", has_sound: false, cells: null });
  showTake(take);
  await new Promise(requestAnimationFrame);
  return document.getElementById("chord-lane").childElementCount;
}"""


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    with chromium() as browser, JackServer("studio", period=1024) as server:
        player, synth = Player(server), MidiRecorder(server)
        with Studio(tmp_path_factory.mktemp("studio"), server.env) as studio:
            yield SimpleNamespace(
                browser=browser, server=server, studio=studio, player=player, synth=synth
            )
            assert "Traceback" not in studio.errors


def until(condition, what):
    """Each look reads all the MIDI so far, so looks are few."""
    wait_until(lambda: condition() or time.sleep(0.2), what, PATIENCE_S)


def opened(room, view="play"):
    # With less motion the roll is drawn twice a second, and the test costs a third.
    return visit(room.browser, f"{room.studio.address}#{view}", reduced_motion="reduce")


def export(page, kind, folder):
    button(page, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=kind).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def unlabelled(page):
    """Return the controls in sight that a screen reader could not name."""
    tree = page.locator("body").aria_snapshot()
    roles = "button|link|radio|radiogroup|switch|slider|combobox|textbox|spinbutton|img"
    return re.findall(rf"- (?:{roles})(?::| \[|$).*", tree, re.M)


def test_a_singer_gets_chords_in_three_clicks_and_a_take_that_nothing_loses(room, tmp_path):
    def sent(note):
        until(lambda: note in [on.note for on in note_ons(room.synth.messages, 0)], note)

    room.player.play(line(sing, TUNE, 0.5), loop=True)
    with opened(room) as page:
        moving = page.locator(".source").filter(
            has=page.locator('.meter:not([style*=" 0.00"])[style]')
        )
        expect(moving).to_have_text(re.compile("player:out"))
        assert not unlabelled(page)
        moving.click()
        page.keyboard.press("ArrowDown")  # Here it scrolls, and must not transpose.
        page.get_by_role("radio", name="Voice").click()
        button(page, "Start").click()
        expect(page.get_by_role("img", name=re.compile("^Chord (C|Am|Em)"))).to_be_visible()
        expect(page.locator("#tuner-note")).to_have_text(re.compile("[CEG]4"))

        page.get_by_role("radio", name="Mixer").click()
        for _ in range(2):  # The run has its speakers, so this starts no new take.
            page.get_by_role("switch", name="Built-in sound").click()
        for held in ("true", "false"):  # The engine has answered.
            page.keyboard.press("h")
            expect(button(page, "Hold")).to_have_attribute("aria-pressed", held)
        assert len(list(room.studio.takes.glob("take-*.mid"))) == 1

        page.get_by_role("radio", name="MIDI").click()
        assert not unlabelled(page)
        page.get_by_label("Send notes to").select_option("recorder:in")
        sent(67)
        page.keyboard.press("ArrowUp")
        sent(68)
        page.reload()
        page.get_by_role("radio", name="Song").click()
        expect(page.get_by_role("spinbutton", name="Transpose")).to_have_value("1")
        page.get_by_role("spinbutton", name="Transpose").fill("0")
        page.get_by_role("spinbutton", name="Transpose").blur()

        other = page.context.new_page()
        other.goto(room.studio.address)
        expect(page.get_by_text("Open in another tab too")).to_be_visible()
        other.get_by_role("button", name="Mute", exact=True).click()
        expect(button(page, "Mute")).to_have_attribute("aria-pressed", "true")
        until(lambda: not left_hanging(room.synth.messages), "silence")
        other.close()
        page.keyboard.press("m")
        until(lambda: left_hanging(room.synth.messages), "a note")
        page.keyboard.press("q")
        page.get_by_role("link", name="Open it").click()
        until(lambda: not left_hanging(room.synth.messages), "the last note's end")

        expect(
            page.get_by_role("button", name=re.compile(r"^Bar \d+: [A-G]")).first
        ).to_be_visible()
        notes = {on.note for on in note_ons(mido.MidiFile(export(page, "MIDI", tmp_path)), 0)}
        assert {67, 68} <= notes <= {*TUNE, *(note + 1 for note in TUNE)}

        page.keyboard.press("1")
        expect(button(page, "Start")).to_be_visible()
        page.keyboard.press("Enter")
        expect(page.locator("#take-time")).to_have_text(re.compile("0:(0[3-9]|[1-5].)"))
        page.keyboard.press("h")
        until(lambda: left_hanging(room.synth.messages), "a note")
        os.kill(dict(children_of(room.studio.process.pid))["engine"], signal.SIGKILL)
        expect(page.get_by_role("alert")).to_contain_text("The engine has stopped")
        expect(page.get_by_role("link", name="Open it")).to_be_visible()
    assert not left_hanging(room.synth.messages)
    assert len(list(room.studio.takes.glob("take-*.wav"))) == 3


def test_a_memo_is_mended_by_keyboard_and_leaves_as_a_sheet_a_mix_and_a_song(room, tmp_path):
    memo, sung = tmp_path / f"{MARKUP}.wav", [60, 64, 67, 64, 65, 69, 72, 70, 67, 71, 74, 71, 72]
    write_audio(memo, line(sing, sung, 0.5, 16_000, start_s=0.0), 16_000)
    original = memo.read_bytes()
    with opened(room, "takes") as page:
        choose_files(page, "Choose a file", memo)
        expect(page.locator("#facts")).to_contain_text("BPM · 13 notes")
        page.get_by_label("Title").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.get_by_role("navigation", name="Takes")).to_contain_text(MARKUP)
        page.get_by_role("spinbutton", name="Tempo").fill("120")
        page.keyboard.press("Enter")
        page.get_by_role("combobox", name="Time signature").select_option("4/4")
        expect(page.locator("#facts")).to_contain_text("4/4 · 120 BPM")
        assert not unlabelled(page)

        page.locator("#scroller").focus()
        for _ in range(8):
            page.keyboard.press("ArrowRight")
        page.keyboard.press("ArrowDown")
        expect(page.locator("#selection")).to_have_text("A4 at 0:03")
        page.keyboard.press("Delete")
        expect(page.locator("#facts")).to_contain_text("12 notes")
        page.keyboard.press("Control+z")
        expect(page.locator("#facts")).to_contain_text("13 notes")
        box = page.locator("#scroller").bounding_box()
        x, y = box["x"] + 300, box["y"] + box["height"] - 30
        page.mouse.dblclick(x, y)
        expect(page.locator("#facts")).to_contain_text("14 notes")
        page.mouse.move(x + 16, y)
        page.mouse.down()
        page.mouse.move(x + 166, y, steps=2)
        page.mouse.up()
        expect(page.locator("#selection")).to_contain_text("at 0:05")
        button(page, "Delete").click()
        expect(page.locator("#facts")).to_contain_text("13 notes")
        page.keyboard.press("Home")
        page.keyboard.press("c")
        expect(page.locator("#likely button")).to_have_count(8)
        page.keyboard.type("F#m7\n")
        expect(button(page, "Bar 1: F♯m7").or_(button(page, "Bar 1: G♭m7"))).to_be_visible()

        page.keyboard.press(".")
        page.keyboard.press("l")
        starts = []
        page.on("request", lambda asked: starts.extend(re.findall(r"start=(\d+)", asked.url)))
        page.keyboard.press(" ")
        while len(starts) < 3:
            page.wait_for_event("request")
        assert starts[:3] == ["96000", "144000", "96000"]
        page.keyboard.press(" ")

        page.reload()
        expect(page.locator("#chord-lane button").first).to_be_visible()
        assert page.evaluate(BACK_FROM_A_TAKE_WITHOUT_CHORDS)
        page.keyboard.press("ArrowRight")
        page.get_by_role("radio", name="Lead sheet").click()
        page.keyboard.press("ArrowDown")  # It must not lower the note that was chosen.
        page.get_by_role("img", name=f"{MARKUP}, page 1").evaluate("picture => picture.decode()")
        song = read_song(export(page, "MusicXML", tmp_path))
        assert song.melody[:, 2].tolist() == [*sung[:7], 69, *sung[8:]]
        assert song.chord_at(0).pitch_classes == (6, 9, 1, 4)
        mix, rate = soundfile.read(export(page, "WAV", tmp_path))
        assert len(mix) > 6.5 * rate
        assert mix.std() > 0.02

        button(page, "Sing with it").click()
        page.get_by_role("radio", name="player:out").click()
        button(page, "Start").click()
        expect(page.locator("#song-title")).to_have_text(MARKUP)
        expect(page.locator("#chart .bar").first).to_contain_text("m7")
        expect(page.locator("#chart [aria-current]")).to_have_count(1)
        room.player.play(line(sing, sung, 0.5), loop=True)
        expect(page.get_by_role("img", name=re.compile("^Chord .+m7"))).to_be_visible()
        expect(page.locator("#chart .bar").nth(2)).to_have_attribute("aria-current", "step")
        (chart := tmp_path / "Blues.txt").write_text("| A7 | D7 | A7 | E7 |\n")
        page.get_by_role("radio", name="Song").click()
        choose_files(page, "Add a chart or a lead sheet", chart)
        expect(page.locator("#song-state")).to_have_text("Press Count in")  # It has no melody.
        button(page, "Stop").click()
        page.get_by_role("combobox", name="Song").select_option(index=0)
        page.get_by_role("link", name="Open it").click()
        expect(page.locator("#chord-lane .chosen").first).to_be_visible()  # the song's own
    assert original in [path.read_bytes() for path in room.studio.takes.glob("*.wav")]


def test_a_lesson_hears_the_player_and_a_songbook_becomes_a_style(room, tmp_path):
    body = '"C"C E G E | "Fm"F _A c _A | "G7"G B d B | "C"c G E C |' * 2
    for number in range(6):
        (tmp_path / f"{number}.abc").write_text(abc(f'{body} "C"{"CDEFGA"[number]}4 |'))
    room.player.play([0.0])
    with opened(room) as page:
        page.get_by_role("radio", name="player:out").click()
        button(page, "Sound check").click()
        expect(page.locator("#findings")).to_contain_text("'player:out', channel 1")
        button(page, "Stop the check").click()
        expect(button(page, "Start")).to_be_enabled()
        page.get_by_role("radio", name="Solo").click()
        page.get_by_role("link", name="Train").click()
        expect(page.get_by_label("Start from")).to_have_value("Solo")
        page.get_by_label("Start from").select_option("Voice")
        assert not unlabelled(page)
        button(page, "Record it now").click()
        expect(page.locator("#train-prompt")).to_contain_text("lowest")
        room.player.play(line(sing, [55], 1.5), loop=True)
        expect(page.get_by_role("log")).to_contain_text("G3")
        page.get_by_role("region", name="In progress").get_by_role("button").click()
        expect(page.get_by_role("list", name="To learn from")).to_contain_text("Recorded")

        page.get_by_role("radio", name="My songbook").click()
        page.get_by_label("Call it").fill("Hymns")
        choose_files(page, "Add files", *tmp_path.glob("*.abc"))
        expect(page.locator("#material li")).to_have_count(6)
        button(page, "Train").click()
        expect(page.locator("#verdict-word")).to_have_text("Better")
        for name in ("Before", "After"):
            button(page, name).click()
            expect(button(page, name).locator("progress")).not_to_have_js_property("value", 0)
        button(page, "Play with it").click()
        button(page, "Settings").click()
        page.get_by_role("radio", name="Band").click()
        expect(page.get_by_role("combobox", name="Chord style")).to_have_value("Hymns")
        page.get_by_role("combobox", name="Chord style").select_option("General")
    assert (room.studio.takes / "Styles" / "Hymns.yaml").exists()


def test_without_the_trainer_the_page_says_how_to_get_it(room, tmp_path):
    hidden = "import sys; sys.modules['jax'] = None; from chordwire.__main__ import start; start()"
    with (
        Studio(tmp_path, command=[sys.executable, "-c", hidden]) as studio,
        visit(room.browser, f"{studio.address}#train") as page,
    ):
        expect(page.locator("#no-trainer")).to_be_visible()
        expect(page.locator("#trainer-command")).to_have_text(install_command("train"))
        expect(page.locator("#train-form")).to_have_attribute("inert", "")


def test_a_killed_studio_ends_its_notes_and_saves_its_take_and_the_page_says_so(room):
    """This comes last, since it ends the studio."""
    room.player.play(line(sing, TUNE, 0.5), loop=True)
    takes = set(room.studio.takes.glob("take-*.mid"))
    with opened(room) as page:
        page.get_by_role("radio", name="player:out").click()
        button(page, "Start").click()
        page.get_by_role("radio", name="MIDI").click()
        page.get_by_label("Send notes to").select_option("recorder:in")
        until(lambda: left_hanging(room.synth.messages), "a note")
        room.studio.process.kill()
        expect(page.get_by_role("alert").first).to_contain_text("The studio has closed")
    until(lambda: not room.server.control.get_ports("Chordwire"), "the engine's end")
    assert note_ons(mido.MidiFile(max(set(room.studio.takes.glob("take-*.mid")) - takes)))
    assert not left_hanging(room.synth.messages)
