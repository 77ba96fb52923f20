// The controls that are no settings of the engine: devices, ports, and what a run keeps.

/** @import { Control, Devices } from "./messages.js" */

/**
 * A control that is `ofDevices` belongs to `Setup.devices`, and the others to `Setup` itself.
 * @param {Devices["ports"][string]} ports
 * @param {boolean} onJack
 * @returns {(Control & {ofDevices?: boolean})[]}
 */
export function routingControls(ports, onJack) {
  const port = (/** @type {string} */ list) => {
    const choices = (ports?.[list] ?? []).map((name) => ({ value: name, label: name }));
    if (list === "midi_in") choices.push({ value: "virtual", label: "A port of Chordwire's own" });
    return /** @type {const} */ ({ kind: "choice", choices, nullable: true, ofDevices: true });
  };
  const number = /** @type {const} */ ({ kind: "number", nullable: true, unset: "None" });
  return [
    {
      ...port("output"),
      name: "output",
      group: "Mixer",
      label: "Speakers",
      unset: "The system's own",
    },
    {
      ...port("midi_out"),
      name: "midi_out",
      group: "MIDI",
      label: "Send notes to",
      unset: "A port called Chordwire",
    },
    {
      ...port("midi_in"),
      name: "midi_in",
      group: "MIDI",
      label: "Keyboard or pedals",
      unset: "None",
    },
    {
      ...port("midi_in"),
      name: "clock",
      group: "MIDI",
      label: "Follow the clock of",
      unset: "Nothing",
    },
    { kind: "switch", name: "send_clock", group: "MIDI", label: "Send MIDI clock" },
    {
      kind: "text",
      name: "pedals",
      group: "MIDI",
      label: "Pedals",
      nullable: true,
      unset: "As in 20=tap",
      hint: "Controllers 80 to 83 tap, mute, count in and keep the verse",
    },
    {
      ...number,
      ofDevices: true,
      name: "chord_channel",
      group: "Input",
      label: "Second input",
      hint: "Its channel's number",
    },
    {
      kind: "switch",
      name: "record",
      group: "Input",
      label: "Keep the sound",
      hint: "With each take: 9 MB a minute",
    },
    {
      ...number,
      ofDevices: true,
      name: "latency",
      group: "Input",
      label: "Extra latency",
      unit: "ms",
      hint: "The sound check measures it",
    },
    // A JACK server sets its own buffer, and a control with no group is not shown.
    {
      ...number,
      name: "buffer_ms",
      group: onJack ? "" : "Input",
      label: "Buffer",
      unit: "ms",
      unset: "Smallest",
      hint: "Raise it if there are dropouts",
    },
  ];
}
