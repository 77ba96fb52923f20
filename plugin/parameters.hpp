// The host's parameters. Projects store these symbols, places and values: only ever append.
#pragma once

#include <initializer_list>

namespace chordwire {

using Labels = std::initializer_list<const char*>;

// realtime/chordwire/bridge/controls.py turns a place in these lists into a setting.
inline constexpr Labels presetLabels = {"Voice", "Solo", "Bass", "Guitar", "Piano", "Ensemble", "Own"};
inline constexpr Labels styleLabels = {"General", "Pop", "Jazz", "Folk", "Own"};
inline constexpr Labels responseLabels = {"Fast", "Balanced", "Careful"};
inline constexpr Labels keyLabels = {
    "Auto",
    "C major", "Db major", "D major", "Eb major", "E major", "F major",
    "F# major", "G major", "Ab major", "A major", "Bb major", "B major",
    "C minor", "C# minor", "D minor", "D# minor", "E minor", "F minor",
    "F# minor", "G minor", "G# minor", "A minor", "Bb minor", "B minor",
};
inline constexpr Labels delayLabels = {"Aligned", "Lowest"};
inline constexpr Labels switchLabels = {"Auto", "Off", "On"};
inline constexpr Labels pitchClassLabels = {"C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"};
inline constexpr Labels scaleLabels = {
    "Off", "Major", "Minor", "Harmonic minor", "Melodic minor", "Dorian", "Phrygian", "Lydian", "Mixolydian",
    "Locrian", "Major pentatonic", "Minor pentatonic", "Blues", "Whole tone", "Chromatic",
};
inline constexpr Labels patternLabels = {
    "Auto", "Held", "Pulse", "Arpeggio", "Waltz", "Pop", "Rock", "Ballad", "Country", "Swing", "Shuffle",
    "Bossa", "Funk", "Jazz-waltz", "Jig",
};
inline constexpr Labels timingLabels = {"Follow", "Ahead"};
inline constexpr Labels songLabels = {"None", "Own"};
// On twelve roots these fill the 255 labels that DPF allows.
inline constexpr Labels chordKindLabels = {
    "", "m", "7", "dim", "m7b5", "aug", "5", "sus2", "sus4", "6", "m6", "maj7", "m7", "dim7", "7#5", "maj9",
    "m9", "9", "m11", "m(maj7)", "13",
};
inline constexpr Labels statusLabels = {
    "Starting",
    "Listening",
    "No engine: run chordwire plugin install",
    "Engine stopped: restarting",
    "Engine too slow",
    "Versions differ: run chordwire plugin install",
    "Preset or song missing or unreadable: run chordwire plugin use",
    "Sample rate not from 8 to 192 kHz",
    "No shared memory",
    "Note range holds no note of this preset",
};

enum ParameterIndex {
    presetIndex,
    styleIndex,
    chordsIndex,
    sensitivityIndex,
    responseIndex,
    keyIndex,
    transposeIndex,
    delayIndex,
    takeOwnIndex,
    bypassIndex,
    statusIndex,
    freewheelIndex,  // LV2 alone needs a port to say that it is bouncing.
    bendIndex,
    bendRangeIndex,
    mpeIndex,
    expressionIndex,
    scaleIndex,
    scaleRootIndex,
    lowestNoteIndex,
    highestNoteIndex,
    speechIndex,
    songIndex,
    patternIndex,
    timingIndex,
    richnessIndex,
    brightnessIndex,
    changeRateIndex,
    holdIndex,
    chordsLevelIndex,
    bassLevelIndex,
    drumsLevelIndex,
    levelIndex,
    // What the engine hears, in the order of Shared::readOuts.
    noteHeardIndex,
    chordHeardIndex,
    keyHeardIndex,
    barHeardIndex,
    parameterCount,
};

}  // namespace chordwire
