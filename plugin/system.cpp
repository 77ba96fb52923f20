#include "system.hpp"

#include <cstdlib>
#include <cstring>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#endif

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace chordwire::system {

#ifndef _WIN32

namespace {

// The engine reads this descriptor, and exits when the last writer has gone.
constexpr int lifelineDescriptor = 3;

// Hosts that bundle their own libraries or Python set these, which breaks any other Python.
bool belongsToHost(const char* variable) {
    for (const char* prefix : {"LD_LIBRARY_PATH=", "LD_PRELOAD=", "DYLD_", "PYTHONHOME=", "PYTHONPATH="})
        if (std::strncmp(variable, prefix, std::strlen(prefix)) == 0) return true;
    return false;
}

// Moves a descriptor above those that the child is given, and keeps it from other children.
int setAside(int descriptor) {
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, lifelineDescriptor + 1);
    close(descriptor);
    return moved;
}

int openNameless() {
#ifdef __linux__
    return memfd_create("chordwire", MFD_CLOEXEC);
#else
    const std::string name = "/chordwire-" + std::to_string(std::random_device()());
    const int descriptor = shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600);
    if (descriptor >= 0) shm_unlink(name.c_str());
    return descriptor;
#endif
}

}  // namespace

SharedMemory::SharedMemory(size_t bytes) : bytes_(bytes), handle_(setAside(openNameless())) {
    if (ftruncate(handle_, bytes) != 0) return;
    void* const mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, handle_, 0);
    if (mapped != MAP_FAILED) address_ = mapped;
}

SharedMemory::~SharedMemory() {
    if (address_) munmap(address_, bytes_);
    close(handle_);
}

Process::Process(const std::vector<std::string>& command, const SharedMemory& memory) {
    int ends[2];
    if (pipe(ends) != 0) return;
    const int reader = setAside(ends[0]), writer = setAside(ends[1]);

    std::vector<char*> arguments, variables;
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    for (char** variable = environ; *variable; ++variable)
        if (!belongsToHost(*variable)) variables.push_back(*variable);
    arguments.push_back(nullptr);
    variables.push_back(nullptr);

    // A group of its own spares the engine the host's Ctrl-C, and lets one signal end it all.
    short flags = POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, memory.handle_, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, reader, lifelineDescriptor);
    // The engine must not hold the host's devices and files open.
#ifdef __APPLE__
    flags |= POSIX_SPAWN_CLOEXEC_DEFAULT;
    posix_spawn_file_actions_addinherit_np(&files, STDOUT_FILENO);
    posix_spawn_file_actions_addinherit_np(&files, STDERR_FILENO);
#else
    posix_spawn_file_actions_addclosefrom_np(&files, lifelineDescriptor + 1);
#endif
    sigset_t noSignals;
    sigemptyset(&noSignals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, flags);
    posix_spawnattr_setsigmask(&attributes, &noSignals);

    pid_t child;
    if (posix_spawnp(&child, arguments[0], &files, &attributes, arguments.data(), variables.data()) == 0) {
        child_ = child;
        lifeline_ = writer;
    } else {
        close(writer);
    }
    close(reader);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
}

Process::~Process() {
    if (alive()) {
        kill(-child_, SIGKILL);
        while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {}
    }
    if (started()) close(lifeline_);
}

bool Process::alive() {
    // An error means that the host reaps children itself, and has reaped this one.
    if (child_ != -1 && waitpid(child_, nullptr, WNOHANG) != 0) child_ = -1;
    return child_ != -1;
}

std::filesystem::path configFolder() {
    const char* const home = std::getenv("HOME");
    const std::filesystem::path base = home ? home : "/";
    if (const char* const chosen = std::getenv("XDG_CONFIG_HOME"); chosen && *chosen)
        return std::filesystem::path(chosen) / "chordwire";
#ifdef __APPLE__
    return base / "Library/Application Support/chordwire";
#else
    return base / ".config/chordwire";
#endif
}

bool hostIsArdour() { return dlsym(RTLD_DEFAULT, "_ZN6ARDOUR8revisionE") != nullptr; }

#else  // Windows

namespace {

HANDLE asHandle(intptr_t value) { return reinterpret_cast<HANDLE>(value); }

}  // namespace

// Only a file can be a standard input that Python maps. This one is opened to nobody else,
// stays in the cache, and is deleted when its last handle closes.
SharedMemory::SharedMemory(size_t bytes) : bytes_(bytes) {
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    if (!GetTempPathW(MAX_PATH + 1, folder) || !GetTempFileNameW(folder, L"cw", 0, path)) return;
    SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, nullptr, TRUE};
    const HANDLE file = CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, &inheritable, CREATE_ALWAYS,
                                    FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr);
    if (file == INVALID_HANDLE_VALUE) return;
    handle_ = reinterpret_cast<intptr_t>(file);
    if (const HANDLE mapping = CreateFileMappingW(file, nullptr, PAGE_READWRITE, 0, bytes_, nullptr)) {
        address_ = MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, bytes_);
        CloseHandle(mapping);
    }
}

SharedMemory::~SharedMemory() {
    if (address_) UnmapViewOfFile(address_);
    if (handle_ != -1) CloseHandle(asHandle(handle_));
}

// The lifeline is a job, whose processes Windows ends when its last handle closes.
Process::Process(const std::vector<std::string>& command, const SharedMemory& memory) {
    std::wstring line;
    for (const std::string& word : command) line += L'"' + std::filesystem::u8path(word).wstring() + L"\" ";

    HANDLE input = asHandle(memory.handle_);
    SIZE_T listBytes = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &listBytes);
    std::vector<char> list(listBytes);
    STARTUPINFOEXW startup = {};
    startup.StartupInfo.cb = sizeof startup;
    startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    startup.StartupInfo.hStdInput = input;
    startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(list.data());
    InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &listBytes);
    UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &input,
                              sizeof input, nullptr, nullptr);

    PROCESS_INFORMATION child;
    if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE,
                       CREATE_NO_WINDOW | CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT, nullptr,
                       nullptr, &startup.StartupInfo, &child)) {
        const HANDLE job = CreateJobObjectW(nullptr, nullptr);
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {};
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
        AssignProcessToJobObject(job, child.hProcess);
        ResumeThread(child.hThread);
        CloseHandle(child.hThread);
        child_ = reinterpret_cast<intptr_t>(child.hProcess);
        lifeline_ = reinterpret_cast<intptr_t>(job);
    }
    DeleteProcThreadAttributeList(startup.lpAttributeList);
}

Process::~Process() {
    if (!started()) return;
    CloseHandle(asHandle(lifeline_));
    TerminateProcess(asHandle(child_), 1);
    WaitForSingleObject(asHandle(child_), INFINITE);
    CloseHandle(asHandle(child_));
}

bool Process::alive() { return started() && WaitForSingleObject(asHandle(child_), 0) == WAIT_TIMEOUT; }

std::filesystem::path configFolder() {
    const wchar_t* const local = _wgetenv(L"LOCALAPPDATA");
    return std::filesystem::path(local ? local : L"") / L"chordwire";
}

bool hostIsArdour() { return GetModuleHandleW(L"ardour-3.dll") != nullptr; }

#endif

}  // namespace chordwire::system
