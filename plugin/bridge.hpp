// The audio thread's side of the protocol: audio goes to the engine, and MIDI comes back.
#pragma once

#include <vector>

#include "outbox.hpp"
#include "supervisor.hpp"

namespace chordwire {

// What the host asks of one block.
struct Request {
    Controls controls;
    Transport transport;
    bool aligned, bypassed, offline;
};

// Called from one thread at a time. Unless the request is offline, nothing here waits,
// allocates or calls the system.
class Bridge {
public:
    // A longer host block is taken in pieces, so that it fits the rings.
    static constexpr uint32_t longestBlockFrames = 8192;

    Supervisor supervisor;
    Outbox outbox;

    // The audio that follows has nothing to do with the audio before.
    void restart(double sampleRate, uint32_t blockFrames);
    // Passes a block through, and leaves in the outbox the MIDI that has come back.
    void exchange(const float* const* inputs, float* const* outputs, uint32_t frames, const Request& request);

    uint32_t delayFrames(bool aligned) const { return aligned ? delayFrames_ : 0; }
    uint64_t clock() const { return clock_; }
    Status status() const;
    uint64_t readOut(uint32_t place) const;

private:
    bool engineUp() const;
    uint64_t backlogFrames() const;
    bool keepsUp(uint32_t frames);
    bool bounceBegins(const float* const* inputs, uint32_t frames, const Request& request);
    void followChanges(bool feeding, bool afresh, const Request& request);
    Transport transportOfInput(const Request& request) const;
    void send(const float* const* inputs, uint32_t frames, const Request& request);
    void receive(bool aligned);
    void passThrough(const float* const* inputs, float* const* outputs, uint32_t frames, uint32_t delay);

    // Holds the longest delay up to 768 kHz.
    static constexpr uint32_t lineFrames = 1 << 17;
    std::vector<std::array<float, channelCount>> line_{lineFrames};

    Shared* const shared_ = supervisor.shared();
    // Hosts give the position of a plugin's input, but Ardour gives that of its delayed output.
    const bool positionLags_ = system::hostIsArdour();
    uint32_t sampleRate_ = 0, leadFrames_ = 0, delayFrames_ = 0;
    uint64_t clock_ = 0, restartFrame_ = 0, slowUntilFrame_ = 0;
    uint32_t epoch_ = 0, enginesStarted_ = 0;
    bool restarted_ = false, feeding_ = false, catchingUp_ = false, bouncing_ = false;
    Request last_{};
};

}  // namespace chordwire
