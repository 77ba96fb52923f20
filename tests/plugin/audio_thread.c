// A CLAP host whose audio thread dies if the plugin allocates or makes a system call in it.
// It takes blocks of mono float32 on its standard input, and answers each with the MIDI that
// came out, three bytes a message, and then a byte 0xFF.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clap/entry.h"
#include "clap/plugin-factory.h"

enum { rate = 48000, blockFrames = 480, midiDescriptor = 100 };

static _Thread_local bool inPlugin;

// The C++ library's new and delete come here.
void* __libc_malloc(size_t);
void __libc_free(void*);
void* malloc(size_t bytes) { return inPlugin ? __builtin_trap(), NULL : __libc_malloc(bytes); }
void free(void* memory) { inPlugin ? __builtin_trap() : __libc_free(memory); }

// From now on this thread may only read its input, write MIDI and exit.
static bool forbidSystemCalls(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_read, 5, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 4, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_write, 0, 2),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, midiDescriptor, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static const void* noExtension(const clap_host_t* host, const char* id) { return NULL; }
static void ignore(const clap_host_t* host) {}

static bool push(const clap_output_events_t* list, const clap_event_header_t* event) {
    return event->type != CLAP_EVENT_MIDI || write(midiDescriptor, ((const clap_event_midi_t*)event)->data, 3) == 3;
}

int main(int count, char** arguments) {
    const clap_host_t host = {CLAP_VERSION_INIT, NULL, "test", "", "", "", noExtension, ignore, ignore, ignore};
    const clap_plugin_entry_t* entry = dlsym(dlopen(arguments[1], RTLD_NOW), "clap_entry");
    entry->init(arguments[1]);
    const clap_plugin_factory_t* factory = entry->get_factory(CLAP_PLUGIN_FACTORY_ID);
    const clap_plugin_t* plugin = factory->create_plugin(factory, &host, "chordwire.bridge");
    if (!plugin->init(plugin) || !plugin->activate(plugin, rate, 1, blockFrames)) return 1;

    static float input[blockFrames], output[blockFrames];
    const clap_audio_buffer_t in = {(float*[]){input, input}, NULL, 2};
    clap_audio_buffer_t out = {(float*[]){output, output}, NULL, 2};
    const clap_output_events_t events = {NULL, push};
    const clap_process_t block = {-1, blockFrames, NULL, &in, &out, 1, 1, NULL, &events};
    if (dup2(STDOUT_FILENO, midiDescriptor) < 0 || !forbidSystemCalls()) return 1;
    while (read(STDIN_FILENO, input, sizeof input) == sizeof input) {
        inPlugin = true;
        plugin->process(plugin, &block);
        inPlugin = false;
        if (write(midiDescriptor, "\xFF", 1) != 1) break;
    }
    _exit(0);
}
