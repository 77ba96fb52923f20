#include "plugin.hpp"

#include "DistrhoPluginUtils.hpp"

namespace chordwire {

using namespace DISTRHO;

namespace {

// How a parameter's values are named, where no list does that.
enum class Naming { plain, note, zeroIsAuto, chord };

struct Description {
    const char *symbol, *name;
    uint32_t hints;
    float initial, lowest, highest;
    Labels labels = {};
    const char* unit = "";
    Naming naming = Naming::plain;
};

constexpr uint32_t stepped = kParameterIsAutomatable | kParameterIsInteger;
constexpr uint32_t toggle = kParameterIsBoolean | kParameterIsInteger;
constexpr uint32_t shown = kParameterIsOutput | kParameterIsInteger;

// A peak meter's fall, and a floor below any playing.
constexpr float levelFallDbPerS = 20, lowestLevelDb = -70;
// One below the range of `--drums-db` and the like, which mutes the part.
constexpr float mutedDb = -25;

constexpr Description choice(const char* symbol, const char* name, Labels labels, float initial = 0,
                             uint32_t hints = stepped) {
    return {symbol, name, hints, initial, 0, labels.size() - 1.0f, labels};
}
constexpr Description onOff(const char* symbol, const char* name) { return {symbol, name, stepped | toggle, 0, 0, 1}; }
constexpr Description dial(const char* symbol, const char* name) { return {symbol, name, stepped, 50, 0, 100}; }
constexpr Description fader(const char* symbol, const char* name) {
    return {symbol, name, stepped, 0, mutedDb, 6, {}, "dB"};
}

// In the order of ParameterIndex. All are whole numbers: where the host's locale has a decimal
// comma, DPF would read a saved 0.5 as 0. A project from before a parameter was added leaves it
// at its default, which must therefore change nothing.
constexpr Description descriptions[parameterCount] = {
    choice("preset", "Preset", presetLabels),
    choice("style", "Style", styleLabels),
    choice("chords", "Chords", switchLabels),
    dial("sensitivity", "Sensitivity"),
    choice("response", "Response", responseLabels, 1),
    choice("key", "Key", keyLabels),
    {"transpose", "Transpose", stepped, 0, -24, 24},
    // Nobody automates these two, but Ardour offers only a VST3's parameters that can be.
    choice("delay", "Delay", delayLabels, 1),
    onOff("take_own", "Take own presets"),
    {"bypass", "Bypass", toggle, 0, 0, 1},
    choice("status", "Status", statusLabels, 0, shown),
    {"freewheel", "Freewheel", toggle, 0, 0, 1},
    choice("bend", "Bend", switchLabels),
    {"bend_range", "Bend range", stepped, 0, 0, 96, {}, "", Naming::zeroIsAuto},
    onOff("mpe", "MPE"),
    onOff("expression", "Expression"),
    choice("scale", "Scale", scaleLabels),
    choice("scale_root", "Scale root", pitchClassLabels),
    {"lowest_note", "Lowest note", stepped, 0, 0, 127, {}, "", Naming::note},
    {"highest_note", "Highest note", stepped, 127, 0, 127, {}, "", Naming::note},
    onOff("speech", "Hear speech"),
    choice("song", "Song", songLabels),
    choice("pattern", "Pattern", patternLabels),
    choice("timing", "Timing", timingLabels),
    dial("richness", "Richness"),
    dial("brightness", "Brightness"),
    dial("change_rate", "Change rate"),
    onOff("hold", "Hold chord"),
    fader("chords_db", "Chords level"),
    fader("bass_db", "Bass level"),
    fader("drums_db", "Drums level"),
    {"level", "Input level", shown, lowestLevelDb, lowestLevelDb, 0, {}, "dB"},
    {"note_heard", "Note heard", shown, 0, 0, 127, {}, "", Naming::note},
    {"chord_heard", "Chord played", shown, 0, 0, 12.0f * chordKindLabels.size(), {}, "", Naming::chord},
    choice("key_heard", "Key heard", keyLabels, 0, shown),
    {"bar_heard", "Song bar", shown, 0, 0, 9999},
};

std::string labelOf(const Description& description, int value) {
    const auto pitchClass = [](int note) { return std::string(pitchClassLabels.begin()[note % 12]); };
    if (value == 0 && &description >= &descriptions[noteHeardIndex]) return "-";
    switch (description.naming) {
    case Naming::note: return pitchClass(value) + std::to_string(value / 12 - 1);
    case Naming::zeroIsAuto: return value ? std::to_string(value) : "Auto";
    case Naming::chord: return pitchClass(value - 1) + chordKindLabels.begin()[(value - 1) / 12];
    default: return description.labels.begin()[value];
    }
}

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

Plugin::Plugin(bool isLv2) : DISTRHO::Plugin(parameterCount - !isLv2, 0, 1), isLv2_(isLv2), levelDb_(lowestLevelDb) {
    for (uint32_t index = 0; index < parameterCount; ++index) {
        values_[index] = descriptions[index].initial;
        unsent[index] = -1;
    }
    measureDelay();
}

void Plugin::initAudioPort(bool input, uint32_t index, AudioPort& port) {
    port.groupId = kPortGroupStereo;
    DISTRHO::Plugin::initAudioPort(input, index, port);
}

void Plugin::initParameter(uint32_t index, Parameter& parameter) {
    if (index == bypassIndex) return parameter.initDesignation(kParameterDesignationBypass);
    const Description& description = descriptions[ours(index)];
    parameter.unit = description.unit;
    parameter.symbol = description.symbol;
    parameter.name = description.name;
    parameter.hints = description.hints;
    parameter.ranges = {description.initial, description.lowest, description.highest};
    if (description.labels.size() == 0 && description.naming == Naming::plain) return;
    ParameterEnumerationValues& choices = parameter.enumValues;
    choices.restrictedMode = true;
    choices.count = description.highest + 1;
    choices.values = new ParameterEnumerationValue[choices.count];
    for (int value = 0; value < choices.count; ++value)
        choices.values[value] = {float(value), labelOf(description, value).c_str()};
}

void Plugin::setParameterValue(uint32_t index, float value) {
    index = ours(index);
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
    Controls controls{};
    for (uint32_t index = 0; index < parameterCount; ++index)
        if (descriptions[index].hints != shown) controls[index] = whole(ParameterIndex(index));
    return {controls,
            isLv2_ ? lv2Transport(getTimePosition()) : transport,
            whole(delayIndex) == 0,
            whole(bypassIndex) == 1,
            offline || whole(freewheelIndex) == 1};
}

void Plugin::run(const float** inputs, float** outputs, uint32_t frames) {
    Request asked = request();
    const uint64_t start = bridge_.clock();
    float peak = 0;  // Taken first, since the output may be written over the input.
    for (uint32_t channel = 0; channel < channelCount; ++channel)
        for (uint32_t frame = 0; frame < frames; ++frame) peak = std::max(peak, std::fabs(inputs[channel][frame]));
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
    showWhatIsHeard(peak, frames);
}

void Plugin::showWhatIsHeard(float peak, uint32_t frames) {
    values_[statusIndex] = static_cast<float>(bridge_.status());
    levelDb_ = std::max<float>(levelDb_ - levelFallDbPerS * frames / getSampleRate(), lowestLevelDb);
    if (peak > 0) levelDb_ = std::max(levelDb_, 20 * std::log10(std::min(peak, 1.0f)));
    values_[levelIndex] = std::round(levelDb_);
    for (uint32_t index = noteHeardIndex; index < parameterCount; ++index)
        values_[index] = std::min<float>(bridge_.readOut(index - noteHeardIndex), descriptions[index].highest);
}

}  // namespace chordwire

DISTRHO::Plugin* DISTRHO::createPlugin() {
    return new chordwire::Plugin(std::strcmp(getPluginFormatName(), "LV2") == 0);
}
