// DPF's CLAP wrapper, with what it lacks: the render extension, by which a host says that it is
// bouncing; mono ports; reset; and the place in the bar after a change of metre or in eighths.

#define DISTRHO_PLUGIN_TARGET_CLAP
#define clap_entry dpfClapEntry
#include "DistrhoPluginMain.cpp"
#undef clap_entry

#include "plugin.hpp"

namespace {

using namespace DISTRHO;

PluginCLAP& wrapper(const clap_plugin_t* plugin) { return *static_cast<PluginCLAP*>(plugin->plugin_data); }

chordwire::Plugin& instance(const clap_plugin_t* plugin) {
    return *static_cast<chordwire::Plugin*>(static_cast<Plugin*>(wrapper(plugin).fPlugin.getInstancePointer()));
}

// Left to itself, DPF announces the delay in the first block, which costs a restart.
bool activate(const clap_plugin_t* plugin, double sampleRate, uint32_t fewestFrames, uint32_t mostFrames) {
    const bool active = clap_plugin_activate(plugin, sampleRate, fewestFrames, mostFrames);
    wrapper(plugin).checkForLatencyChanges(false, true);
    return active;
}

// DPF calls the host's latency extension even if there is none.
bool init(const clap_plugin_t* plugin) {
    static const clap_host_latency_t uninterested = {[](const clap_host_t*) {}};
    const bool ready = clap_plugin_init(plugin);
    if (auto& latency = wrapper(plugin).fHostExtensions.latency; !latency) latency = &uninterested;
    return ready;
}

// clap/ext/render.h, which DPF does not ship.
constexpr char renderId[] = "clap.render";
constexpr int32_t renderOffline = 1;
const struct {
    bool (CLAP_ABI* hasHardRealtimeRequirement)(const clap_plugin_t*);
    bool (CLAP_ABI* set)(const clap_plugin_t*, int32_t mode);
} render = {
    [](const clap_plugin_t*) { return false; },
    [](const clap_plugin_t* plugin, int32_t mode) {
        instance(plugin).offline = mode == renderOffline;
        return true;
    },
};

// When a host takes only part of the state, DPF sends its beginning again.
bool save(const clap_plugin_t* plugin, const clap_ostream_t* host) {
    const auto writeAll = [](const clap_ostream_t* self, const void* bytes, uint64_t size) -> int64_t {
        const auto* const host = static_cast<const clap_ostream_t*>(self->ctx);
        for (uint64_t done = 0; done < size;) {
            const int64_t taken = host->write(host, static_cast<const char*>(bytes) + done, size - done);
            if (taken <= 0) return -1;
            done += taken;
        }
        return size;
    };
    const clap_ostream_t whole = {const_cast<clap_ostream_t*>(host), writeAll};
    return clap_plugin_state_save(plugin, &whole);
}
const clap_plugin_state_t state = {save, clap_plugin_state_load};

// clap/ext/audio-ports-config.h, which DPF does not ship. A layout's ID is its count of channels.
constexpr char layoutsId[] = "clap.audio-ports-config";
struct Layout {
    clap_id id;
    char name[CLAP_NAME_SIZE];
    uint32_t inputPorts, outputPorts;
    bool hasMainInput;
    uint32_t inputChannels;
    const char* inputType;
    bool hasMainOutput;
    uint32_t outputChannels;
    const char* outputType;
};
const Layout layoutList[] = {
    {2, "Stereo", 1, 1, true, 2, CLAP_PORT_STEREO, true, 2, CLAP_PORT_STEREO},
    {1, "Mono", 1, 1, true, 1, CLAP_PORT_MONO, true, 1, CLAP_PORT_MONO},
};
const struct {
    uint32_t (CLAP_ABI* count)(const clap_plugin_t*);
    bool (CLAP_ABI* get)(const clap_plugin_t*, uint32_t index, Layout*);
    bool (CLAP_ABI* select)(const clap_plugin_t*, clap_id);
} layouts = {
    [](const clap_plugin_t*) -> uint32_t { return std::size(layoutList); },
    [](const clap_plugin_t*, uint32_t index, Layout* layout) {
        if (index < std::size(layoutList)) *layout = layoutList[index];
        return index < std::size(layoutList);
    },
    [](const clap_plugin_t* plugin, clap_id id) {
        if (id == 1 || id == 2) instance(plugin).inputChannels = instance(plugin).outputChannels = id;
        return id == 1 || id == 2;
    },
};

bool describePort(const clap_plugin_t* plugin, uint32_t index, bool isInput, clap_audio_port_info_t* port) {
    if (!clap_plugin_audio_ports_get(plugin, index, isInput, port)) return false;
    port->channel_count = instance(plugin).inputChannels;
    port->port_type = port->channel_count == 1 ? CLAP_PORT_MONO : CLAP_PORT_STEREO;
    return true;
}
const clap_plugin_audio_ports_t ports = {clap_plugin_audio_ports_count, describePort};

// Lets DPF take a mono port for a stereo one with the same samples on both sides.
struct StereoView {
    template <typename Port>
    StereoView(Port*& hosts, uint32_t ports) {
        if (ports != 1 || hosts->channel_count != 1) return;
        sides[0] = sides[1] = hosts->data32[0];
        port = *hosts;
        port.channel_count = 2;
        port.data32 = sides;
        hosts = &port;
    }
    clap_audio_buffer_t port;
    float* sides[2];
};

const void* extension(const clap_plugin_t* plugin, const char* id) {
    if (std::strcmp(id, renderId) == 0) return &render;
    if (std::strcmp(id, layoutsId) == 0) return &layouts;
    if (std::strcmp(id, CLAP_EXT_AUDIO_PORTS) == 0) return &ports;
    if (std::strcmp(id, CLAP_EXT_STATE) == 0) return &state;
    return clap_plugin_get_extension(plugin, id);
}

chordwire::Transport readTransport(const clap_event_transport_t* host) {
    if (!host) return {};
    const bool playing = host->flags & CLAP_TRANSPORT_IS_PLAYING;
    constexpr uint32_t needed =
        CLAP_TRANSPORT_HAS_TEMPO | CLAP_TRANSPORT_HAS_BEATS_TIMELINE | CLAP_TRANSPORT_HAS_TIME_SIGNATURE;
    if ((host->flags & needed) != needed) return {0, 0, 0, 0, 0, playing};
    const double quarters = double(host->song_pos_beats - host->bar_start) / CLAP_BEATTIME_FACTOR;
    return {double(host->bar_number), quarters, host->tempo, host->tsig_num, host->tsig_denom, playing};
}

const clap_plugin_t* create(const clap_plugin_factory_t* factory, const clap_host_t* host, const char* id) {
    if (std::strcmp(id, DISTRHO_PLUGIN_CLAP_ID) != 0) return nullptr;
    auto* const made = const_cast<clap_plugin_t*>(clap_create_plugin(factory, host, id));
    made->init = init;
    made->activate = activate;
    made->get_extension = extension;
    made->reset = [](const clap_plugin_t* plugin) { instance(plugin).activate(); };
    made->process = [](const clap_plugin_t* plugin, const clap_process_t* block) {
        instance(plugin).transport = readTransport(block->transport);
        clap_process_t stereo = *block;
        const StereoView input(stereo.audio_inputs, block->audio_inputs_count);
        const StereoView output(stereo.audio_outputs, block->audio_outputs_count);
        return clap_plugin_process(plugin, &stereo);
    };
    return made;
}

const clap_plugin_factory_t factory = {clap_get_plugin_count, clap_get_plugin_descriptor, create};

}  // namespace

DISTRHO_PLUGIN_EXPORT const clap_plugin_entry_t clap_entry = {
    CLAP_VERSION,
    clap_plugin_entry_init,
    clap_plugin_entry_deinit,
    [](const char* id) -> const void* { return std::strcmp(id, CLAP_PLUGIN_FACTORY_ID) == 0 ? &factory : nullptr; },
};
