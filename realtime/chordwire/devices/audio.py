"""The sound cards that PortAudio knows, and which of them a name means."""

import sys
from types import ModuleType
from typing import Literal, NamedTuple, cast

from chordwire.devices.names import choose_name, closest_names, listed
from chordwire.errors import ChordwireError

Direction = Literal["input", "output"]

WASAPI = "Windows WASAPI"
CORE_AUDIO = "Core Audio"


class AudioDevice(NamedTuple):
    """One direction of a sound card, under one of the system's audio interfaces."""

    number: int
    name: str
    host_api: str
    channels: int
    sample_rate: int
    latency_s: float  # The driver's own figure at its low setting.
    default: bool

    @property
    def label(self) -> str:
        """A name that tells the same card apart under MME, WASAPI and so on."""
        return f"{self.name} [{self.host_api}]"

    def require_channel(self, channel: int) -> None:
        """Raise unless the device has `channel`, counted from 1."""
        if not 1 <= channel <= self.channels:
            raise ChordwireError(
                f"{self.name!r} has no channel {channel}: choose from 1 to {self.channels}"
            )


def portaudio() -> ModuleType:
    """Return `sounddevice`, whose import starts PortAudio and so can fail."""
    try:
        import sounddevice
    except Exception as error:  # Its own error class is out of reach when the import fails.
        raise ChordwireError(
            f"live audio needs PortAudio ({error}). On Debian or Ubuntu run "
            "`sudo apt install libportaudio2`, on Fedora `sudo dnf install portaudio`; "
            "or use --backend jack. The file commands work without it"
        ) from None
    return cast(ModuleType, sounddevice)


def audio_devices(direction: Direction) -> list[AudioDevice]:
    """Return the devices, with the default marked: WASAPI's on Windows, where MME adds 90 ms."""
    sounddevice = portaudio()
    apis = sounddevice.query_hostapis()
    key = f"default_{direction}_device"
    default = sounddevice.default.device[direction]
    if sys.platform == "win32":
        default = next((a[key] for a in apis if a["name"] == WASAPI and a[key] >= 0), default)
    return [
        AudioDevice(
            number,
            device["name"],
            apis[device["hostapi"]]["name"],
            device[f"max_{direction}_channels"],
            round(device["default_samplerate"]),
            device[f"default_low_{direction}_latency"],
            number == default,
        )
        for number, device in enumerate(sounddevice.query_devices())
        if device[f"max_{direction}_channels"]
    ]


def find_audio_device(
    wanted: str | None, direction: Direction, *, beside: AudioDevice | None = None
) -> AudioDevice:
    """Return the device with that number or part of a name; None is the default.

    `beside` is the stream's other half. PortAudio joins only devices of one host API.
    """
    kind = f"audio {direction}"
    devices = audio_devices(direction)
    if beside:
        devices = [device for device in devices if device.host_api == beside.host_api]
    if not devices:
        raise ChordwireError(
            f"there is no {kind}. Plug one in, or start the audio server, and run "
            "`chordwire devices` to see it. The file commands work without one"
        )
    default = next((device for device in devices if device.default), None)
    labels = [device.label for device in devices]
    if wanted is None:
        if default or beside:
            return default or devices[0]
        raise ChordwireError(f"the system has no default {kind}. {listed(labels, kind)}")
    for device in devices:
        if wanted.strip() == str(device.number):
            return device
    fitting = [devices[place] for place in closest_names(wanted, [d.name for d in devices])]
    preferred = [device for device in fitting if default and device.host_api == default.host_api]
    if len(preferred or fitting) == 1:
        return (preferred or fitting)[0]
    return devices[choose_name(wanted, labels, kind)]
