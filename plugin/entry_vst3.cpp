// DPF's VST3 wrapper, mended: it drops that the host is bouncing, where the bar began, and
// parameters that are set while no audio runs; it gives all notes one ID, announces every delay
// as 0, and refuses a mono track.
// The way to the process call leads from the factory through the component to the processor.

#define DISTRHO_PLUGIN_TARGET_VST3
#define GetPluginFactory dpfPluginFactory
#include "DistrhoPluginMain.cpp"
#undef GetPluginFactory

#include "plugin.hpp"

namespace {

using namespace DISTRHO;

// Ardour counts four quarters to any bar, so its bar lines are taken from the top of the song.
const bool hostKnowsBars = !chordwire::system::hostIsArdour();

chordwire::Transport readTransport(const v3_process_context* host) {
    if (!host) return {};
    const bool playing = host->state & V3_PROCESS_CTX_PLAYING;
    constexpr uint32_t needed =
        V3_PROCESS_CTX_TEMPO_VALID | V3_PROCESS_CTX_PROJECT_TIME_VALID | V3_PROCESS_CTX_TIME_SIG_VALID;
    if ((host->state & needed) != needed || host->time_sig_numerator <= 0 || host->time_sig_denom <= 0)
        return {0, 0, 0, 0, 0, playing};
    const double barQuarters = 4.0 * host->time_sig_numerator / host->time_sig_denom;
    const bool barKnown = hostKnowsBars && (host->state & V3_PROCESS_CTX_BAR_POSITION_VALID);
    const double barStart = barKnown ? host->bar_position_quarters : 0;
    return {std::round(barStart / barQuarters), host->project_time_quarters - barStart, host->bpm,
            uint16_t(host->time_sig_numerator), uint16_t(host->time_sig_denom), playing};
}

// Stands in for the host's list of output events. A host that goes by IDs would take DPF's notes
// for one note. A host that gives no list wants no MIDI, which must then not pile up.
struct EventRelay {
    struct Methods {
        v3_funknown unknown;
        v3_event_list list;
    };
    static v3_result V3_API add(void* self, v3_event* event) {
        constexpr int32_t noId = -1;
        if (event->type == V3_EVENT_NOTE_ON) event->note_on.note_id = noId;
        if (event->type == V3_EVENT_NOTE_OFF) event->note_off.note_id = noId;
        v3_event_list** const host = static_cast<EventRelay*>(self)->host;
        if (!host) return V3_OK;
        return v3_cpp_obj(host)->add_event(host, event);
    }
    const Methods* methods;
    v3_event_list** host;
};
const EventRelay::Methods relayMethods = {{}, {nullptr, nullptr, EventRelay::add}};

// Each of DPF's interfaces leads to its wrapper, which exists between initialize and terminate.
template <typename Interface>
PluginVst3* wrapperOf(void* self) {
    return (*static_cast<Interface**>(self))->vst3;
}

chordwire::Plugin& instance(PluginVst3& wrapper) {
    return *static_cast<chordwire::Plugin*>(static_cast<Plugin*>(wrapper.getInstancePointer()));
}

void setParameter(PluginVst3& wrapper, v3_param_id id, double normalised) {
    const uint32_t index = id - kVst3InternalParameterCount;
    if (index < wrapper.fParameterCount) wrapper._setNormalizedPluginParameterValue(index, normalised);
}

// A block of no frames is how a host hands over parameters while no audio runs.
void flushParameters(PluginVst3& wrapper, v3_param_changes** changes) {
    for (int32_t place = 0; changes && place < v3_cpp_obj(changes)->get_param_count(changes); ++place) {
        v3_param_value_queue** const queue = v3_cpp_obj(changes)->get_param_data(changes, place);
        const int32_t points = queue ? v3_cpp_obj(queue)->get_point_count(queue) : 0;
        int32_t offset;
        double normalised;
        if (points > 0 && v3_cpp_obj(queue)->get_point(queue, points - 1, &offset, &normalised) == V3_OK)
            setParameter(wrapper, v3_cpp_obj(queue)->get_param_id(queue), normalised);
    }
}

// Hosts learn of a new delay by a hidden parameter, whose value DPF leaves as it was.
void announceDelay(PluginVst3& wrapper) {
    float& announced = wrapper.fCachedParameterValues[kVst3InternalParameterLatency];
    const uint32_t delay = wrapper.fPlugin.getLatency();
    if (announced == delay) return;
    announced = delay;
    wrapper.fLastKnownLatency = ~delay;
}

// Lets DPF take a mono bus for a stereo one with the same samples on both sides.
struct StereoView {
    StereoView(v3_audio_bus_buffers*& hosts, int32_t buses) {
        if (buses < 1 || !hosts || hosts->num_channels != 1 || !hosts->channel_buffers_32) return;
        sides[0] = sides[1] = hosts->channel_buffers_32[0];
        bus = *hosts;
        bus.num_channels = 2;
        bus.channel_buffers_32 = sides;
        hosts = &bus;
    }
    v3_audio_bus_buffers bus;
    float* sides[2];
};

v3_result V3_API process(void* self, v3_process_data* block) {
    PluginVst3* const wrapper = wrapperOf<dpf_audio_processor>(self);
    if (!wrapper) return V3_NOT_INITIALIZED;
    chordwire::Plugin& plugin = instance(*wrapper);
    plugin.offline = block->process_mode == V3_OFFLINE;
    plugin.transport = readTransport(block->ctx);
    for (auto& value : plugin.unsent) value = -1;
    if (block->nframes <= 0) flushParameters(*wrapper, block->input_params);
    announceDelay(*wrapper);
    EventRelay relay = {&relayMethods, block->output_events};
    v3_process_data relayed = *block;
    relayed.output_events = reinterpret_cast<v3_event_list**>(&relay);
    const StereoView input(relayed.inputs, block->num_input_buses), output(relayed.outputs, block->num_output_buses);
    return dpf_audio_processor::process(self, &relayed);
}

// Some hosts tell only the controller until the next block. The value cannot be used at once,
// since an editor also shows automation, late. But a project that is saved meanwhile must have it.
v3_result V3_API showParameter(void* self, v3_param_id id, double normalised) {
    const v3_result result = dpf_edit_controller::set_parameter_normalised(self, id, normalised);
    PluginVst3* const wrapper = wrapperOf<dpf_edit_controller>(self);
    const uint32_t index = id - kVst3InternalParameterCount;
    if (result == V3_OK && index < wrapper->fParameterCount) instance(*wrapper).unsent[index] = normalised;
    return result;
}

v3_result V3_API save(void* self, v3_bstream** stream) {
    if (PluginVst3* const wrapper = wrapperOf<dpf_component>(self))
        for (uint32_t index = 0; index < wrapper->fParameterCount; ++index)
            if (const double value = instance(*wrapper).unsent[index].exchange(-1); value >= 0)
                setParameter(*wrapper, index + kVst3InternalParameterCount, value);
    return dpf_component::get_state(self, stream);
}

// Ardour asks for the delay before it loads a project, and reads the hidden parameter only to save.
v3_result V3_API load(void* self, v3_bstream** stream) {
    PluginVst3* const wrapper = wrapperOf<dpf_component>(self);
    if (!wrapper) return V3_NOT_INITIALIZED;
    for (auto& value : instance(*wrapper).unsent) value = -1;
    const uint32_t delay = wrapper->fPlugin.getLatency();
    const v3_result result = dpf_component::set_state(self, stream);
    if (v3_component_handler** const host = wrapper->fComponentHandler; host && wrapper->fPlugin.getLatency() != delay)
        v3_cpp_obj(host)->restart_component(host, V3_RESTART_LATENCY_CHANGED);
    return result;
}

uint32_t& channelsOf(PluginVst3& wrapper, int32_t direction) {
    return direction == V3_INPUT ? instance(wrapper).inputChannels : instance(wrapper).outputChannels;
}

constexpr v3_speaker_arrangement stereo = V3_SPEAKER_L | V3_SPEAKER_R;

// Mono may go out as mono or as stereo. Some hosts ask for it as the left speaker alone.
v3_result V3_API setBuses(void* self, v3_speaker_arrangement* inputs, int32_t inputCount,
                          v3_speaker_arrangement* outputs, int32_t outputCount) {
    PluginVst3* const wrapper = wrapperOf<dpf_audio_processor>(self);
    if (!wrapper) return V3_NOT_INITIALIZED;
    const auto isMono = [](v3_speaker_arrangement* buses, int32_t count) {
        return count == 1 && (*buses == V3_SPEAKER_M || *buses == V3_SPEAKER_L);
    };
    const bool monoIn = isMono(inputs, inputCount), monoOut = monoIn && isMono(outputs, outputCount);
    v3_speaker_arrangement both = stereo;
    const v3_result result =
        wrapper->setBusArrangements(monoIn ? &both : inputs, inputCount, monoOut ? &both : outputs, outputCount);
    if (result != V3_OK) return V3_FALSE;
    channelsOf(*wrapper, V3_INPUT) = monoIn ? 1 : 2;
    channelsOf(*wrapper, V3_OUTPUT) = monoOut ? 1 : 2;
    return V3_OK;
}

v3_result V3_API getBus(void* self, int32_t direction, int32_t index, v3_speaker_arrangement* speakers) {
    const v3_result result = dpf_audio_processor::get_bus_arrangement(self, direction, index, speakers);
    if (result == V3_OK && channelsOf(*wrapperOf<dpf_audio_processor>(self), direction) == 1) *speakers = V3_SPEAKER_M;
    return result;
}

v3_result V3_API describeBus(void* self, int32_t type, int32_t direction, int32_t index, v3_bus_info* info) {
    const v3_result result = dpf_component::get_bus_info(self, type, direction, index, info);
    if (result == V3_OK && type == V3_AUDIO) info->channel_count = channelsOf(*wrapperOf<dpf_component>(self), direction);
    return result;
}

// Some hosts fill in only what a plugin asks for.
uint32_t V3_API contextNeeds(void* self) {
    return dpf_process_context_requirements::get_process_context_requirements(self) | V3_PROCESS_CTX_NEED_BAR_POSITION;
}

v3_result V3_API queryProcessor(void* self, const v3_tuid id, void** found) {
    const v3_result result = dpf_audio_processor::query_interface_audio_processor(self, id, found);
    if (result == V3_OK && v3_tuid_match(id, v3_process_context_requirements_iid))
        (*static_cast<dpf_process_context_requirements**>(*found))->req.get_process_context_requirements = contextNeeds;
    return result;
}

v3_result V3_API queryComponent(void* self, const v3_tuid id, void** found) {
    const v3_result result = dpf_component::query_interface_component(self, id, found);
    if (result == V3_OK && v3_tuid_match(id, v3_audio_processor_iid)) {
        dpf_audio_processor* const processor = *static_cast<dpf_audio_processor**>(*found);
        processor->query_interface = queryProcessor;
        processor->proc.process = process;
        processor->proc.set_bus_arrangements = setBuses;
        processor->proc.get_bus_arrangement = getBus;
    }
    if (result == V3_OK && v3_tuid_match(id, v3_edit_controller_iid))
        (*static_cast<dpf_edit_controller**>(*found))->ctrl.set_parameter_normalised = showParameter;
    return result;
}

v3_result V3_API create(void* self, const v3_tuid classId, const v3_tuid id, void** made) {
    const v3_result result = dpf_factory::create_instance(self, classId, id, made);
    if (result != V3_OK) return result;
    dpf_component* const component = *static_cast<dpf_component**>(*made);
    component->query_interface = queryComponent;
    component->comp.get_bus_info = describeBus;
    component->comp.get_state = save;
    component->comp.set_state = load;
    return result;
}

static_assert(!DPF_VST3_USES_SEPARATE_CONTROLLER, "create() takes every instance for a component");

}  // namespace

DISTRHO_PLUGIN_EXPORT const void* GetPluginFactory() {
    const void* const factory = dpfPluginFactory();
    (*static_cast<dpf_factory* const*>(factory))->v1.create_instance = create;
    return factory;
}
