// DPF's VST3 wrapper, mended: it drops that the host is bouncing and where the bar began, and it
// gives all notes one ID.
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

v3_result V3_API process(void* self, v3_process_data* block) {
    if (PluginVst3* const wrapper = (*static_cast<dpf_audio_processor**>(self))->vst3) {
        auto* const plugin = static_cast<chordwire::Plugin*>(static_cast<Plugin*>(wrapper->getInstancePointer()));
        plugin->offline = block->process_mode == V3_OFFLINE;
        plugin->transport = readTransport(block->ctx);
    }
    EventRelay relay = {&relayMethods, block->output_events};
    v3_process_data relayed = *block;
    relayed.output_events = reinterpret_cast<v3_event_list**>(&relay);
    return dpf_audio_processor::process(self, &relayed);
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
    }
    return result;
}

v3_result V3_API create(void* self, const v3_tuid classId, const v3_tuid id, void** made) {
    const v3_result result = dpf_factory::create_instance(self, classId, id, made);
    if (result == V3_OK) (*static_cast<dpf_component**>(*made))->query_interface = queryComponent;
    return result;
}

static_assert(!DPF_VST3_USES_SEPARATE_CONTROLLER, "create() takes every instance for a component");

}  // namespace

DISTRHO_PLUGIN_EXPORT const void* GetPluginFactory() {
    const void* const factory = dpfPluginFactory();
    (*static_cast<dpf_factory* const*>(factory))->v1.create_instance = create;
    return factory;
}
