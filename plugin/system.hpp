// All that the plugin asks of the operating system. None of it is for the audio thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace chordwire::system {

// Zeroed memory that other programs cannot open, and that ends with its last user.
class SharedMemory {
public:
    explicit SharedMemory(size_t bytes);
    ~SharedMemory();
    SharedMemory(const SharedMemory&) = delete;

    void* address() const { return address_; }  // null if the system refused

private:
    friend class Process;
    size_t bytes_;
    intptr_t handle_ = -1;
    void* address_ = nullptr;
};

// A child that has `memory` as its standard input. It ends with this object or this process.
class Process {
public:
    // The first word of the UTF-8 command is a path, or a name to look for on the PATH.
    Process(const std::vector<std::string>& command, const SharedMemory& memory);
    ~Process();
    Process(const Process&) = delete;

    bool started() const { return lifeline_ != -1; }
    bool alive();

private:
    intptr_t child_ = -1;
    intptr_t lifeline_ = -1;
};

// Chordwire's folder for settings, as the engine's platformdirs finds it.
std::filesystem::path configFolder();

// Whether the host is built on Ardour's library. LV2 gives a plugin no way to ask.
bool hostIsArdour();

}  // namespace chordwire::system
