// Keeps one engine process running, from a thread of its own.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <thread>

#include "protocol.hpp"
#include "system.hpp"

namespace chordwire {

// The values of the status output, in the order of their labels in parameters.hpp.
enum class Status { starting, listening, notFound, stopped, slow, mismatch, badPreset, badRate, noMemory, badRange };

class Supervisor {
public:
    // How often the status can change. It bounds how long a dead engine's notes sound on.
    static constexpr std::chrono::milliseconds watchPeriod{20};

    Supervisor();
    ~Supervisor();

    // Any thread; these never wait.
    Shared* shared() const { return shared_; }  // null only with Status::noMemory
    void wake() { awake_ = true; }              // no engine runs until this is called
    Status status() const;
    uint32_t enginesStarted() const { return enginesStarted_; }
    bool worthWaitingFor() const;  // an engine is on its way, and is likely to work

    // Not the audio thread. The user's own presets, as text that only the engine reads.
    std::string own() const;
    void restoreOwn(const std::string& text);

private:
    using Clock = std::chrono::steady_clock;

    void keepRunning();
    Status runEngine();
    Status watch(system::Process& engine);
    void handOverOwn();
    void collectOwn();
    void report(Status status) const;

    system::SharedMemory memory_{sizeof(Shared)};
    Shared* const shared_ = static_cast<Shared*>(memory_.address());
    std::atomic<Status> status_{Status::starting};
    std::atomic<uint32_t> enginesStarted_{0}, failuresInARow_{0};
    std::atomic<bool> awake_{false}, closing_{false}, ownRestored_{false};
    mutable std::mutex ownLock_;
    std::string own_;
    uint64_t ownEdition_ = 0;
    std::thread thread_;
};

}  // namespace chordwire
