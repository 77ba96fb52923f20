// What the server says. Each topic's Python module is named beside it.

/**
 * @typedef {string | number | boolean | null} Value
 * @typedef {{value: Value, label: string}} Choice
 *
 * @typedef {object} Control a setting as the page draws it
 * @property {string} name
 * @property {string} label
 * @property {"switch" | "slider" | "fader" | "number" | "choice" | "text"} kind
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
 * @property {number | null} buffer_ms
 * @property {string | null} pedals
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
 * @typedef {object} Chart
 * @property {string} title
 * @property {string[][]} bars a cell for each beat
 * @property {{bar: number, name: string}[]} sections
 * @property {string[]} words for each bar, or none
 * @property {boolean} has_melody
 * @property {boolean} has_pickup a first bar that has no number
 * @property {number[]} line_starts the first bar of each line
 *
 * @typedef {object} Place in the song
 * @property {number} bar
 * @property {"waiting" | "counting" | "playing" | "ended"} state
 * @property {[first: number, end: number] | null} loop
 *
 * @typedef {object} Frame
 * @property {number} time_s
 * @property {number} take_s
 * @property {number | null} peak
 * @property {string | null} chord
 * @property {string | null} next
 * @property {string | null} note
 * @property {string | null} key
 * @property {number | null} bpm
 * @property {number | null} beat
 * @property {number | null} beats_per_bar
 * @property {Place | null} place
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
 * @typedef {{stage: string, share: number | null}} Progress
 *
 * @typedef {object} Listed a take on the shelf
 * @property {string} name its file's
 * @property {string} title
 * @property {number} made_s since 1970
 * @property {boolean} has_sound
 * @property {Progress | null} busy
 * @property {string} error
 *
 * @typedef {[id: number, startS: number, endS: number, key: number, velocity: number]} Note
 *
 * @typedef {object} Cell a chord's share of one bar
 * @property {number} start_s
 * @property {number} end_s
 * @property {number | null} middle_s the beat that halves it
 * @property {string} name
 * @property {boolean} continues the chord of the cell before
 * @property {boolean} chosen by hand
 *
 * @typedef {object} Take
 * @property {string} name
 * @property {number} revision
 * @property {string} title
 * @property {string} facts
 * @property {number} length_s
 * @property {number} rate_hz of the sound that is played
 * @property {boolean} has_sound
 * @property {boolean} file_has_changed since the edits began
 * @property {Note[]} notes in order of their starts
 * @property {string[]} note_names by key
 * @property {number[]} beats_s
 * @property {number[]} bars_s
 * @property {number} bar_1 which of them has the number 1
 * @property {Cell[] | null} cells null until the chords have been found
 * @property {Record<string, Value>} settings
 * @property {string | null} undo
 * @property {string | null} redo
 *
 * @typedef {object} Verdict
 * @property {string} name
 * @property {string} word
 * @property {string[]} sentences
 * @property {string[]} notes on files that were left out or doubtful
 * @property {string[][]} table with its headings first
 * @property {Record<string, string>} sounds addresses, by label
 * @property {boolean} kept whether there is a preset to play with
 *
 * @typedef {object} Training
 * @property {string} install the command that is needed first, if any
 * @property {Record<string, string[]>} material by subject
 * @property {(Progress & {log: string[]}) | null} busy
 * @property {string} error
 * @property {Verdict | null} verdict
 *
 * @typedef {object} Topics
 * @property {boolean} connected (the page's own)
 * @property {number} tabs (tabs.py)
 * @property {Control[]} controls (setup.py)
 * @property {Setup} setup (setup.py)
 * @property {Devices | null} devices (inputs.py)
 * @property {{peaks: number[], cure: string}} levels (inputs.py)
 * @property {Run} run (play.py)
 * @property {Chart | null} chart (play.py)
 * @property {Frame} frame (readouts.py)
 * @property {{prompt: string | null, findings: Finding[]}} sound_check (play.py)
 * @property {{folder: string, limit_bytes: number, suffixes: string[], takes: Listed[]}} takes (takes.py)
 * @property {{name: string}} take_changed (takes.py)
 * @property {Training} training (training.py)
 */

export {};
