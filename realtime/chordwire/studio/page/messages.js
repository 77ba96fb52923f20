// What the server says. Each topic's Python module is named beside it.

/**
 * @typedef {string | number | boolean | null} Value
 * @typedef {{value: Value, label: string}} Choice
 *
 * @typedef {object} Control a setting as the page draws it
 * @property {string} name
 * @property {string} label
 * @property {"switch" | "slider" | "number" | "choice" | "text"} kind
 * @property {string} [group]
 * @property {string} [hint]
 * @property {string} [unit]
 * @property {string[]} [ends] the words at a slider's ends
 * @property {boolean} [nullable]
 * @property {string} [unset] what null is called
 * @property {Choice[]} [choices]
 * @property {number | null} [min]
 * @property {number | null} [max]
 *
 * @typedef {object} Setup
 * @property {Record<string, Value>} settings
 * @property {Record<string, string | number | null>} devices
 * @property {boolean} record
 * @property {boolean} send_clock
 * @property {"dark" | "light"} theme
 * @property {string} fault
 *
 * @typedef {object} Input
 * @property {string} name
 * @property {string} detail
 * @property {boolean} metered
 * @property {string} backend
 * @property {string} input
 * @property {number} channel
 *
 * @typedef {object} Devices
 * @property {Input[]} inputs
 * @property {Record<string, Record<string, string[] | undefined> | undefined>} ports by backend
 * @property {string[]} faults
 *
 * @typedef {object} Run
 * @property {"stopped" | "starting" | "playing" | "stopping"} state
 * @property {string} progress
 * @property {string} error
 * @property {string[]} warnings
 * @property {string} take
 * @property {string} route
 *
 * @typedef {[note: number, startS: number, endS: number | null, band: boolean]} Stroke
 *
 * @typedef {object} Frame
 * @property {number} time_s
 * @property {number | null} peak
 * @property {string | null} chord
 * @property {string | null} next
 * @property {string | null} note
 * @property {string | null} key
 * @property {number | null} bpm
 * @property {number | null} beat
 * @property {number | null} beats_per_bar
 * @property {boolean} held
 * @property {{note: string, cents: number, in_tune: boolean} | null} tuner
 * @property {number} reference_hz
 * @property {Stroke[]} strokes all that sound, and those that ended since the last frame
 * @property {[timeS: number, pitch: number | null][]} curve
 * @property {number | null} delay_ms
 * @property {number} load
 * @property {number} dropouts
 * @property {string} notice
 *
 * @typedef {{verdict: "ok" | "warning" | "fault", topic: string, detail: string, cure: string}} Finding
 *
 * @typedef {object} Topics
 * @property {boolean} connected (the page's own)
 * @property {number} tabs (tabs.py)
 * @property {Control[]} controls (setup.py)
 * @property {Setup} setup (setup.py)
 * @property {Devices | null} devices (inputs.py)
 * @property {{peaks: number[], cure: string}} levels (inputs.py)
 * @property {Run} run (play.py)
 * @property {Frame} frame (readouts.py)
 * @property {{prompt: string | null, findings: Finding[]}} sound_check (play.py)
 */

export {};
