#include "supervisor.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "parameters.hpp"

namespace chordwire {

using namespace std::chrono_literals;

namespace {

// The first start compiles the kernels, which takes minutes on a busy laptop.
constexpr auto longestStart = 300s;
// Far longer than any block takes, even one that loads a preset on a busy machine.
constexpr auto longestStall = 15s;
// An engine that has run this long was not failing from the start.
constexpr auto provenAfter = 30s;
// Each failure in a row adds to the pause, so that a broken engine does not hold a core.
constexpr auto pausePerFailure = 2s;
constexpr auto longestPause = 20s;

std::vector<std::string> serving(std::vector<std::string> command) {
    command.insert(command.end(), {"plugin", "serve"});
    return command;
}

// What `chordwire plugin install` recorded: a format line, then a command, one word a line.
std::vector<std::string> recordedCommand() {
    std::ifstream record(system::configFolder() / "plugin-engine.txt");
    std::vector<std::string> words;
    std::string line;
    if (std::getline(record, line) && line == "format 1")
        while (std::getline(record, line)) words.push_back(line);
    return words;
}

}  // namespace

Supervisor::Supervisor() {
    if (!shared_) {
        status_ = Status::noMemory;
        return;
    }
    // Touching the rings now spares the audio thread their page faults.
    std::memset(memory_.address(), 0, offsetof(Shared, own));
    std::memcpy(shared_->magic, protocolMagic, sizeof protocolMagic);
    shared_->pluginVersion = protocolVersion;
    thread_ = std::thread(&Supervisor::keepRunning, this);
}

Supervisor::~Supervisor() {
    closing_ = true;
    if (thread_.joinable()) thread_.join();
}

Status Supervisor::status() const { return ownRestored_ ? Status::starting : status_.load(); }

bool Supervisor::worthWaitingFor() const {
    const Status now = status();
    return now == Status::starting || ((now == Status::stopped || now == Status::slow) && failuresInARow_ <= 1);
}

std::string Supervisor::own() const {
    const std::lock_guard<std::mutex> guard(ownLock_);
    return own_;
}

// An engine reads the text as it starts, so a different text needs a new engine.
void Supervisor::restoreOwn(const std::string& text) {
    const std::lock_guard<std::mutex> guard(ownLock_);
    if (!shared_ || text == own_) return;
    own_ = text;
    ownRestored_ = true;
}

void Supervisor::keepRunning() {
    Clock::time_point nextStart;
    for (; !closing_; std::this_thread::sleep_for(watchPeriod)) {
        if (!awake_ || (Clock::now() < nextStart && !ownRestored_)) continue;
        const Status end = runEngine();
        if (end == Status::starting) continue;
        nextStart = Clock::now() + std::min<Clock::duration>(failuresInARow_++ * pausePerFailure, longestPause);
        if (status_.exchange(end) != end) report(end);
    }
}

// Returns why the engine ended, or Status::starting if we ended it without a fault.
Status Supervisor::runEngine() {
    shared_->engineState = engineStarting;
    shared_->engineVersion = 0;
    handOverOwn();
    // The PATH also serves when the recorded engine has been removed.
    for (const auto& command : {recordedCommand(), {"chordwire"}}) {
        if (command.empty()) continue;
        system::Process engine(serving(command), memory_);
        if (engine.started()) return watch(engine);
    }
    return Status::notFound;
}

Status Supervisor::watch(system::Process& engine) {
    const Clock::time_point start = Clock::now();
    Clock::time_point progress = start;
    uint64_t blocksRead = 0;
    bool ready = false;
    for (; !closing_ && !ownRestored_; std::this_thread::sleep_for(watchPeriod)) {
        const bool alive = engine.alive();
        const uint32_t version = shared_->engineVersion;
        if (version != 0 && version != protocolVersion) return Status::mismatch;
        if (!alive) return Status::stopped;

        const Clock::time_point now = Clock::now();
        const uint64_t state = shared_->engineState;
        if (state == engineStarting) {
            if (now - start > longestStart) return Status::slow;
            continue;
        }
        const uint64_t read = shared_->blocksRead;
        if (!ready || read != blocksRead || read == shared_->blocksWritten) progress = now;
        if (now - progress > longestStall) return Status::slow;
        blocksRead = read;

        if (now - start > provenAfter) failuresInARow_ = 0;
        if (!ready) ++enginesStarted_;
        ready = true;
        status_ = state == engineListening      ? Status::listening
                  : state == engineRefusesRate  ? Status::badRate
                  : state == engineRefusesRange ? Status::badRange
                                                : Status::badPreset;
        collectOwn();
    }
    return Status::starting;
}

void Supervisor::handOverOwn() {
    const std::lock_guard<std::mutex> guard(ownLock_);
    shared_->ownSize = own_.copy(shared_->own, ownBytes);
    shared_->ownEdition = ownEdition_ = 0;
    if (ownRestored_) status_ = Status::starting;
    ownRestored_ = false;
}

void Supervisor::collectOwn() {
    const uint64_t edition = shared_->ownEdition;
    if (edition == ownEdition_ || edition % 2 == 1) return;
    std::string text(shared_->own, std::min<uint64_t>(shared_->ownSize, ownBytes));
    std::atomic_thread_fence(std::memory_order_acquire);
    const std::lock_guard<std::mutex> guard(ownLock_);
    if (shared_->ownEdition != edition || ownRestored_) return;
    own_ = std::move(text);
    ownEdition_ = edition;
}

void Supervisor::report(Status status) const {
    std::fprintf(stderr, "Chordwire: %s\n", statusLabels.begin()[static_cast<int>(status)]);
    if (status == Status::mismatch)
        std::fprintf(stderr, "Chordwire: the plugin speaks protocol %u and the engine protocol %u\n",
                     protocolVersion, shared_->engineVersion.load());
}

}  // namespace chordwire
