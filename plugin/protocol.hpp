// The memory that the plugin shares with its engine. docs/methods/plugin.md describes its use, and
// realtime/chordwire/bridge/protocol.py mirrors it. Any change needs a new protocolVersion.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "parameters.hpp"

namespace chordwire {

constexpr char protocolMagic[8] = {'C', 'H', 'R', 'D', 'W', 'I', 'R', 'E'};
constexpr uint32_t protocolVersion = 2;

constexpr uint32_t channelCount = 2;
// The rings hold more than the half second of backlog that is allowed, up to 384 kHz.
constexpr uint32_t ringFrames = 1 << 18;
constexpr uint32_t ringBlocks = 1 << 13;
constexpr uint32_t ringEvents = 1 << 12;
// An instrument, its pitch model and a style, of up to 2.7 MB each in base64, and a song.
constexpr uint32_t ownBytes = 1 << 23;

// The host's parameters by ParameterIndex, with 0 for each output. A choice is its place in a list.
using Controls = std::array<int32_t, parameterCount>;
constexpr uint32_t readOutCount = parameterCount - noteHeardIndex;

// Where the host is at a block's first frame. A tempo of 0 says that it does not tell.
struct Transport {
    double bar;             // counted from 0
    double quartersIntoBar;
    double quartersPerMinute;
    uint16_t numerator, denominator;
    uint32_t playing;
};

// One run of audio. Frames are counted from the plugin's creation.
struct Block {
    uint64_t frame;
    uint32_t frames;
    uint32_t epoch;
    uint32_t sampleRate;
    uint32_t offline;
    uint32_t delayFrames;  // an event is due this long after it happened,
    uint32_t leadFrames;   // but no sooner than this after the end of the block that showed it
    Controls controls;
    Transport transport;
};

struct Event {
    uint64_t dueFrame;
    uint32_t epoch;
    uint8_t size;
    uint8_t bytes[3];
};

enum EngineState : uint64_t {
    engineStarting,
    engineListening,
    engineRefusesPreset,
    engineRefusesRate,
    engineRefusesRange,
};

using Counter = std::atomic<uint64_t>;

struct Shared {
    // These three stay where they are in every version, so that a mismatch can be named.
    char magic[8];
    uint32_t pluginVersion;
    std::atomic<uint32_t> engineVersion;

    // Written by the plugin.
    Counter epoch, blocksWritten, eventsRead;
    // Written by the engine.
    Counter engineState, blocksRead, eventsWritten;
    // Written by the plugin before an engine starts, and by the engine after. The edition is
    // odd while the text changes.
    Counter ownEdition, ownSize;
    // Written by the engine: the values of the outputs that show what it hears.
    Counter readOuts[readOutCount];

    Block blocks[ringBlocks];
    Event events[ringEvents];
    float audio[ringFrames][channelCount];
    char own[ownBytes];
};

static_assert(Counter::is_always_lock_free, "counters are shared between processes");
static_assert(sizeof(Block) == 208 && sizeof(Event) == 16, "the engine expects these sizes");

}  // namespace chordwire
