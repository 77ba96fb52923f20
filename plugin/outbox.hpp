// MIDI that waits for its frame, and a record of what sounds, so that it can always be ended.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>

#include "protocol.hpp"

namespace chordwire {

// Audio thread only.
class Outbox {
public:
    bool full() const { return count_ == waiting_.size(); }

    // Events that are due at one frame keep the order in which they came.
    void add(const Event& event) {
        // A back-dated note takes the wheel from its start, so the bends due after that are stale.
        if ((event.bytes[0] & 0xF0) == bend) {
            const auto stale = [&](const Event& other) {
                return other.bytes[0] == event.bytes[0] && other.dueFrame > event.dueFrame;
            };
            count_ = std::remove_if(waiting_.begin(), waiting_.begin() + count_, stale) - waiting_.begin();
        }
        size_t place = count_++;
        for (; place > 0 && waiting_[place - 1].dueFrame > event.dueFrame; --place)
            waiting_[place] = waiting_[place - 1];
        waiting_[place] = event;
    }

    // Drops what waits, and has the next delivery end each note and put each controller at rest.
    void silence() {
        count_ = 0;
        for (uint8_t channel = 0; channel < channels; ++channel) {
            for (uint8_t note = 0; note < notes && sounding_[channel].any(); ++note)
                if (sounding_[channel][note]) add({0, 0, 3, {uint8_t(noteOff | channel), note, 0}});
            if (bent_[channel]) add({0, 0, 3, {uint8_t(bend | channel), 0, bendCentre}});
            if (expressed_[channel].none()) continue;
            add({0, 0, 2, {uint8_t(pressure | channel), 0, 0}});
            add({0, 0, 3, {uint8_t(control | channel), expression, 127}});
            add({0, 0, 3, {uint8_t(control | channel), brightness, 64}});
        }
    }

    // Calls send(frame, event) for all that is due before `end`; what is late goes at `start`.
    // If send returns false, the host's buffer is full, and the rest waits for the next block.
    template <typename Send>
    void deliver(uint64_t start, uint64_t end, Send send) {
        size_t sent = 0;
        for (; sent < count_ && waiting_[sent].dueFrame < end; ++sent) {
            if (!send(std::max(start, waiting_[sent].dueFrame), waiting_[sent])) break;
            remember(waiting_[sent].bytes);
        }
        if (sent > 0) std::copy(waiting_.begin() + sent, waiting_.begin() + count_, waiting_.begin());
        count_ -= sent;
    }

private:
    static constexpr uint8_t channels = 16, notes = 128;
    static constexpr uint8_t noteOff = 0x80, noteOn = 0x90, bend = 0xE0, bendCentre = 0x40;
    static constexpr uint8_t control = 0xB0, pressure = 0xD0, expression = 11, brightness = 74;

    void remember(const uint8_t* bytes) {
        const uint8_t kind = bytes[0] & 0xF0, channel = bytes[0] & 0x0F;
        if (kind == noteOn || kind == noteOff) sounding_[channel][bytes[1] % notes] = kind == noteOn && bytes[2] > 0;
        if (kind == bend) bent_[channel] = bytes[1] != 0 || bytes[2] != bendCentre;
        if (kind == pressure) expressed_[channel][0] = bytes[1] != 0;
        if (kind == control && bytes[1] == expression) expressed_[channel][1] = bytes[2] != 127;
        if (kind == control && bytes[1] == brightness) expressed_[channel][2] = bytes[2] != 64;
    }

    // Room to end every note, bend and controller on every channel at once.
    std::array<Event, channels * (notes + 4)> waiting_{};
    size_t count_ = 0;
    std::array<std::bitset<notes>, channels> sounding_{};
    std::bitset<channels> bent_;
    std::array<std::bitset<3>, channels> expressed_{};
};

}  // namespace chordwire
