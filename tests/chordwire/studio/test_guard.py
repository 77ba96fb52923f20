"""Who gets in, and which files a page can reach."""

import socket
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chordwire.errors import ChordwireError
from chordwire.studio import uploads
from chordwire.studio.library import file_stem
from support.scores import midi
from support.singers import ARPEGGIOS

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


def test_every_route_wants_the_key_and_our_own_host_and_origin(client):
    _, host, key, *_ = urlsplit(client.guard.address)
    routes = {"": {}, "main.js": {}, "socket": UPGRADE, "takes/wave": {}}
    for route, headers in routes.items():
        for wrong_key in ("/", f"{key[:-2]}/", f"{key[:-1]}x/", "/é/"):
            assert client.fetch(f"http://{host}{wrong_key}{route}", headers=headers)[0] == 403
        for foreign in (
            {"Host": f"music.example:{host.split(':')[1]}"},
            {"Origin": "https://music.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ):
            assert client.fetch(route, headers=headers | foreign)[0] == 403
    assert client.fetch("takes", method="POST", headers={"Origin": "null"})[0] == 403
    assert client.fetch("socket", headers=UPGRADE | {"Origin": f"http://{host}"})[0] == 101
    status, page, headers = client.fetch(
        "", headers={"Host": host.replace("127.0.0.1", "localhost")}
    )
    assert (status, page[:9]) == (200, b"<!doctype")
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


def test_the_browsers_ticket_works_once_and_not_for_long(client, monkeypatch):
    ticket = client.guard.ticket()
    assert client.guard.prefix not in ticket
    assert client.fetch(ticket)[2]["Location"] == f"{client.guard.prefix}/"
    assert client.fetch(ticket)[0] == 403
    monkeypatch.setattr("chordwire.studio.guard._TICKET_LIFE_S", 0.0)
    assert client.fetch(client.guard.ticket())[0] == 403


def test_a_page_names_no_file_outside_the_studios_folders(client, tmp_path):
    outside = tmp_path / "private.mid"
    outside.write_bytes(midi(("Tune", ARPEGGIOS)))
    client.library.takes.mkdir()
    (client.library.takes / "link.mid").symlink_to(outside)
    assert client.fetch("..%2Fserver.py")[0] == 404
    for name in ("../private.mid", str(outside), "link.mid"):
        for action in ("open_take", "remove_take", "sing_with_take"):
            with pytest.raises(ChordwireError, match="no longer in the takes' folder"):
                client.ask(action, name=name)
    for setting in ("song", "preset", "style"):
        with pytest.raises(ChordwireError, match="no longer in its folder"):
            client.ask("change", settings={setting: str(outside)})
    assert client.drop("../../up.mid", outside.read_bytes()) == "_.._up.mid"
    assert {path.name for path in tmp_path.iterdir()} <= {"private.mid", "takes", "config"}


@given(st.text(st.characters() | st.sampled_from("./\\: "), max_size=300) | st.just("NUL.x"))
def test_any_title_makes_a_plain_visible_name(title):
    stem = file_stem(title)
    assert 0 < len(stem.encode()) < 200
    assert not set(stem) & set('/\\:\0"')
    assert not stem.startswith((".", "NUL."))


def test_an_upload_that_is_refused_leaves_nothing(client, monkeypatch):
    monkeypatch.setattr(uploads, "LARGEST_UPLOAD_BYTES", 1000)
    for name, content, reason in (
        ("long.wav", bytes(1001), "over the limit"),
        ("run.exe", b"MZ", "not a recording"),
        ("none.wav", b"", "is empty"),
    ):
        with pytest.raises(ChordwireError, match=reason):
            client.drop(name, content)
    unannounced = client.fetch("takes?name=a.wav", method="POST", data=bytes(1001), chunked=True)
    assert b"over the limit" in unannounced[1]
    assert not list(client.library.takes.iterdir())


def test_a_port_that_is_taken_is_named(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, errors = command("studio", "--no-browser", "--port", port, "--takes", tmp_path)
    assert status == 2
    assert f"port {port}: it is in use" in errors
