#include "plugin.hpp"

#include "DistrhoPluginUtils.hpp"

namespace chordwire {

using namespace DISTRHO;

namespace {

struct Description {
    const char *symbol, *name;
    uint32_t hints;
    float initial, lowest, highest;
    Labels labels;
};

constexpr uint32_t stepped = kParameterIsAutomatable | kParameterIsInteger;
constexpr uint32_t toggle = kParameterIsBoolean | kParameterIsInteger;

constexpr Description choice(const char* symbol, const char* name, Labels labels, float initial = 0,
                             uint32_t hints = stepped) {
    return {symbol, name, hints, initial, 0, labels.size() - 1.0f, labels};
}

// In the order of ParameterIndex. All are whole numbers: where the host's locale has a decimal
// comma, DPF would read a saved 0.5 as 0.
constexpr Description descriptions[parameterCount] = {
    choice("preset", "Preset", presetLabels),
    choice("style", "Style", styleLabels),
    choice("chords", "Chords", chordsLabels),
    {"sensitivity", "Sensitivity", stepped, 50, 0, 100, {}},
    choice("response", "Response", responseLabels, 1),
    choice("key", "Key", keyLabels),
    {"transpose", "Transpose", stepped, 0, -24, 24, {}},
    choice("delay", "Delay", delayLabels, 0, kParameterIsInteger),
    {"take_own", "Take own presets", toggle, 0, 0, 1, {}},
    {"bypass", "Bypass", toggle, 0, 0, 1, {}},
    choice("status", "Status", statusLabels, 0, kParameterIsOutput | kParameterIsInteger),
    {"freewheel", "Freewheel", toggle, 0, 0, 1, {}},
};

// LV2 counts position and tempo in the metre's own unit, such as the eighth in 6/8.
Transport lv2Transport(const TimePosition& position) {
    const auto& place = position.bbt;
    if (!place.valid) return {0, 0, 0, 0, 0, position.playing};
    const double quartersPerBeat = 4.0 / place.beatType;
    return {place.bar - 1.0,
            (place.beat - 1 + place.tick / place.ticksPerBeat) * quartersPerBeat,
            place.beatsPerMinute * quartersPerBeat,
            uint16_t(place.beatsPerBar),
            uint16_t(place.beatType),
            position.playing};
}

}  // namespace

Plugin::Plugin(bool isLv2) : DISTRHO::Plugin(isLv2 ? parameterCount : freewheelIndex, 0, 1), isLv2_(isLv2) {
    for (uint32_t index = 0; index < parameterCount; ++index) values_[index] = descriptions[index].initial;
    measureDelay();
}

void Plugin::initAudioPort(bool input, uint32_t index, AudioPort& port) {
    port.groupId = kPortGroupStereo;
    DISTRHO::Plugin::initAudioPort(input, index, port);
}

void Plugin::initParameter(uint32_t index, Parameter& parameter) {
    if (index == bypassIndex) return parameter.initDesignation(kParameterDesignationBypass);
    const Description& description = descriptions[index];
    parameter.symbol = description.symbol;
    parameter.name = description.name;
    parameter.hints = description.hints;
    parameter.ranges = {description.initial, description.lowest, description.highest};
    if (description.labels.size() == 0) return;
    ParameterEnumerationValues& choices = parameter.enumValues;
    choices.restrictedMode = true;
    choices.values = new ParameterEnumerationValue[description.labels.size()];
    for (const char* label : description.labels) {
        choices.values[choices.count] = {float(choices.count), label};
        ++choices.count;
    }
}

void Plugin::setParameterValue(uint32_t index, float value) {
    if (index >= parameterCount || std::isnan(value)) return;
    values_[index] = std::clamp(value, descriptions[index].lowest, descriptions[index].highest);
    if (index == delayIndex) setLatency(bridge_.delayFrames(whole(delayIndex) == 0));
}

void Plugin::initState(uint32_t, State& state) {
    state.key = "own";
    state.label = "Own presets";
    state.hints = kStateIsOnlyForDSP;
}

// VST3 hosts call this from the audio thread.
void Plugin::activate() {
    measureDelay();
    bridge_.supervisor.wake();
}

void Plugin::measureDelay() {
    bridge_.restart(getSampleRate(), getBufferSize());
    setLatency(bridge_.delayFrames(whole(delayIndex) == 0));
}

Request Plugin::request() const {
    return {{whole(presetIndex), whole(styleIndex), whole(chordsIndex), whole(sensitivityIndex),
             whole(responseIndex), whole(keyIndex), whole(transposeIndex), whole(takeOwnIndex)},
            isLv2_ ? lv2Transport(getTimePosition()) : transport,
            whole(delayIndex) == 0,
            whole(bypassIndex) == 1,
            offline || whole(freewheelIndex) == 1};
}

void Plugin::run(const float** inputs, float** outputs, uint32_t frames) {
    Request asked = request();
    const uint64_t start = bridge_.clock();
    for (uint32_t done = 0; done < frames;) {
        const uint32_t piece = std::min(frames - done, Bridge::longestBlockFrames);
        const float* const from[] = {inputs[0] + done, inputs[1] + done};
        float* const to[] = {outputs[0] + done, outputs[1] + done};
        bridge_.exchange(from, to, piece, asked);
        bridge_.outbox.deliver(start + done, bridge_.clock(), [&](uint64_t frame, const Event& event) {
            const uint8_t* const bytes = event.bytes;
            return writeMidiEvent({uint32_t(frame - start), event.size, {bytes[0], bytes[1], bytes[2]}, nullptr});
        });
        if (asked.transport.playing)
            asked.transport.quartersIntoBar += piece / getSampleRate() * asked.transport.quartersPerMinute / 60;
        done += piece;
    }
    values_[statusIndex] = static_cast<float>(bridge_.status());
}

}  // namespace chordwire

DISTRHO::Plugin* DISTRHO::createPlugin() {
    return new chordwire::Plugin(std::strcmp(getPluginFormatName(), "LV2") == 0);
}
