#include "bridge.hpp"

#include <cmath>

namespace chordwire {

namespace {

// Session.latency at its largest. A host needs the delay before any engine has started.
constexpr double engineLatencyS = 0.15;
// Time for the system to wake the engine, and for the engine to do its work.
constexpr double turnaroundS = 0.01;
// Notes later than this are of no use to a player, so the audio behind them is dropped.
constexpr double longestBacklogS = 0.5;
// Long enough to be read in the host's editor.
constexpr double slowShownS = 2;

void pauseOffline() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

}  // namespace

void Bridge::restart(double sampleRate, uint32_t blockFrames) {
    sampleRate_ = std::lround(sampleRate);
    // A block's MIDI leaves in the call that brings its audio, so the engine is a block behind.
    leadFrames_ = std::min(blockFrames, longestBlockFrames) + std::lround(turnaroundS * sampleRate);
    delayFrames_ = std::min<uint32_t>(leadFrames_ + std::lround(engineLatencyS * sampleRate), lineFrames - 1);
    restartFrame_ = clock_;
    restarted_ = true;
}

void Bridge::exchange(const float* const* inputs, float* const* outputs, uint32_t frames, const Request& request) {
    while (request.offline && !request.bypassed && supervisor.worthWaitingFor())
        std::this_thread::sleep_for(Supervisor::watchPeriod);
    const bool feeding = engineUp() && !request.bypassed && (request.offline || keepsUp(frames));
    followChanges(feeding, bounceBegins(inputs, frames, request) || restarted_, request);
    if (feeding) {
        send(inputs, frames, request);
        // Once the backlog is within the lead, all that is due in this block has been found.
        const uint64_t allowed = request.aligned ? leadFrames_ : 0;
        while (request.offline && engineUp() && backlogFrames() > allowed) pauseOffline();
        receive(request.aligned);
    }
    passThrough(inputs, outputs, frames, delayFrames(request.aligned));
    clock_ += frames;
}

Status Bridge::status() const {
    const Status status = supervisor.status();
    return status == Status::listening && clock_ < slowUntilFrame_ ? Status::slow : status;
}

uint64_t Bridge::readOut(uint32_t place) const { return feeding_ ? shared_->readOuts[place].load() : 0; }

bool Bridge::engineUp() const {
    const Status status = supervisor.status();
    return status == Status::listening || status == Status::badPreset || status == Status::badRate ||
           status == Status::badRange;
}

// The span of the audio that has been sent and not yet heard.
uint64_t Bridge::backlogFrames() const {
    const uint64_t read = shared_->blocksRead, written = shared_->blocksWritten;
    if (read >= written) return 0;
    const Block& newest = shared_->blocks[(written - 1) % ringBlocks];
    return newest.frame + newest.frames - shared_->blocks[read % ringBlocks].frame;
}

// An engine that has fallen too far behind gets nothing until it has emptied the ring.
bool Bridge::keepsUp(uint32_t frames) {
    const uint64_t waitingBlocks = shared_->blocksWritten - shared_->blocksRead;
    const double longest = std::min<double>(longestBacklogS * sampleRate_, ringFrames - frames);
    catchingUp_ = catchingUp_ ? waitingBlocks > 0 : backlogFrames() > longest || waitingBlocks >= ringBlocks;
    if (catchingUp_) slowUntilFrame_ = clock_ + slowShownS * sampleRate_;
    return !catchingUp_;
}

// A bounce starts afresh when the transport rolls, however much silence the host ran first.
// Where the position lags, the sound at the top of a song comes before the transport does.
bool Bridge::bounceBegins(const float* const* inputs, uint32_t frames, const Request& request) {
    const bool playing = request.transport.playing;
    if (restarted_ || !request.offline || (last_.transport.playing && !playing)) bouncing_ = false;
    if (bouncing_ || !request.offline) return false;
    const auto sounds = [&](const float* input) {
        return std::any_of(input, input + frames, [](float sample) { return sample != 0; });
    };
    bouncing_ = playing || (positionLags_ && std::any_of(inputs, inputs + channelCount, sounds));
    return bouncing_;
}

// Any break in what the engine hears starts a new epoch: the notes end here and now, and both
// sides drop what is left of the old one.
void Bridge::followChanges(bool feeding, bool afresh, const Request& request) {
    const uint32_t enginesStarted = supervisor.enginesStarted();
    if (afresh || feeding != feeding_ || enginesStarted != enginesStarted_ || request.offline != last_.offline ||
        request.aligned != last_.aligned) {
        outbox.silence();
        if (shared_) shared_->epoch = ++epoch_;
    }
    restarted_ = false;
    feeding_ = feeding;
    enginesStarted_ = enginesStarted;
    last_ = request;
}

Transport Bridge::transportOfInput(const Request& request) const {
    Transport transport = request.transport;
    const double lagS = positionLags_ ? double(delayFrames(request.aligned)) / sampleRate_ : 0;
    transport.quartersIntoBar += lagS * transport.quartersPerMinute / 60;
    return transport;
}

void Bridge::send(const float* const* inputs, uint32_t frames, const Request& request) {
    const uint64_t written = shared_->blocksWritten;
    // Only a bounce gets here with a full ring.
    while (request.offline && engineUp() && written - shared_->blocksRead >= ringBlocks) pauseOffline();
    for (uint32_t frame = 0; frame < frames; ++frame)
        for (uint32_t channel = 0; channel < channelCount; ++channel)
            shared_->audio[(clock_ + frame) % ringFrames][channel] = inputs[channel][frame];
    shared_->blocks[written % ringBlocks] = {
        clock_, frames, epoch_, sampleRate_, request.offline, delayFrames(request.aligned),
        request.aligned ? leadFrames_ : 0, request.controls, transportOfInput(request),
    };
    shared_->blocksWritten = written + 1;
}

void Bridge::receive(bool aligned) {
    uint64_t read = shared_->eventsRead;
    for (const uint64_t written = shared_->eventsWritten; read < written && !outbox.full(); ++read) {
        const Event event = shared_->events[read % ringEvents];
        if (event.epoch != epoch_ || event.size > sizeof event.bytes) continue;
        if (aligned && event.dueFrame < clock_) slowUntilFrame_ = clock_ + slowShownS * sampleRate_;
        outbox.add(event);
    }
    shared_->eventsRead = read;
}

// The host moves all of the plugin's output earlier by the delay, so the audio waits as long.
void Bridge::passThrough(const float* const* inputs, float* const* outputs, uint32_t frames, uint32_t delay) {
    for (uint32_t frame = 0; frame < frames; ++frame) {
        const uint64_t now = clock_ + frame;
        line_[now % lineFrames] = {inputs[0][frame], inputs[1][frame]};
        for (uint32_t channel = 0; channel < channelCount; ++channel)
            outputs[channel][frame] = now - restartFrame_ < delay ? 0 : line_[(now - delay) % lineFrames][channel];
    }
}

}  // namespace chordwire
