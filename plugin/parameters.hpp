// The host's parameters. Projects store these symbols, places and values: only ever append.
#pragma once

#include <initializer_list>

namespace chordwire {

using Labels = std::initializer_list<const char*>;

// realtime/chordwire/bridge/controls.py turns a place in these lists into a setting.
inline constexpr Labels presetLabels = {"Voice", "Solo", "Bass", "Guitar", "Piano", "Ensemble", "Own"};
inline constexpr Labels styleLabels = {"General", "Pop", "Jazz", "Folk", "Own"};
inline constexpr Labels chordsLabels = {"Auto", "Off", "On"};
inline constexpr Labels responseLabels = {"Fast", "Balanced", "Careful"};
inline constexpr Labels keyLabels = {
    "Auto",
    "C major", "Db major", "D major", "Eb major", "E major", "F major",
    "F# major", "G major", "Ab major", "A major", "Bb major", "B major",
    "C minor", "C# minor", "D minor", "D# minor", "E minor", "F minor",
    "F# minor", "G minor", "G# minor", "A minor", "Bb minor", "B minor",
};
inline constexpr Labels delayLabels = {"Aligned", "Lowest"};
inline constexpr Labels statusLabels = {
    "Starting",
    "Listening",
    "No engine: run chordwire plugin install",
    "Engine stopped: restarting",
    "Engine too slow",
    "Versions differ: run chordwire plugin install",
    "Preset missing or unreadable: run chordwire plugin use",
    "Sample rate not from 8 to 192 kHz",
    "No shared memory",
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
    // LV2 alone needs a port to say that it is bouncing, so this one is last.
    freewheelIndex,
    parameterCount,
};

}  // namespace chordwire
