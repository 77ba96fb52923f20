// The plugin as DPF sees it.
#pragma once

#include "DistrhoPlugin.hpp"
#include "bridge.hpp"
#include "parameters.hpp"

namespace chordwire {

class Plugin final : public DISTRHO::Plugin {
public:
    explicit Plugin(bool isLv2);

    // For entry_clap.cpp and entry_vst3.cpp, which read what DPF's wrappers drop or garble.
    std::atomic<bool> offline{false};
    Transport transport{};
    // What the host has agreed to. One input is fed to both sides, and one output takes either.
    uint32_t inputChannels = channelCount, outputChannels = channelCount;
    // For entry_vst3.cpp: what the host's editor shows but has not sent, from 0 to 1, or else -1.
    std::array<std::atomic<double>, parameterCount> unsent{};
    void activate() override;

private:
    const char* getLabel() const override { return "Chordwire"; }
    const char* getDescription() const override { return "Audio to MIDI notes and chords"; }
    const char* getMaker() const override { return "Chordwire"; }
    const char* getLicense() const override { return "MIT"; }
    uint32_t getVersion() const override { return d_version(0, 2, 0); }
    int64_t getUniqueId() const override { return d_cconst('C', 'h', 'W', 'r'); }

    void initAudioPort(bool input, uint32_t index, DISTRHO::AudioPort& port) override;
    void initParameter(uint32_t index, DISTRHO::Parameter& parameter) override;
    float getParameterValue(uint32_t index) const override { return values_[ours(index)]; }
    void setParameterValue(uint32_t index, float value) override;

    void initState(uint32_t index, DISTRHO::State& state) override;
    DISTRHO::String getState(const char*) const override { return DISTRHO::String(bridge_.supervisor.own().c_str()); }
    void setState(const char*, const char* text) override { bridge_.supervisor.restoreOwn(text); }

    void sampleRateChanged(double) override { measureDelay(); }
    void bufferSizeChanged(uint32_t) override { measureDelay(); }
    void run(const float** inputs, float** outputs, uint32_t frames) override;

    void measureDelay();
    void showWhatIsHeard(float peak, uint32_t frames);
    // The other formats leave out LV2's freewheel port.
    uint32_t ours(uint32_t index) const { return index + (!isLv2_ && index >= freewheelIndex); }
    int32_t whole(ParameterIndex index) const { return std::lround(values_[index]); }
    Request request() const;

    const bool isLv2_;
    std::array<std::atomic<float>, parameterCount> values_{};
    float levelDb_;
    Bridge bridge_;
};

}  // namespace chordwire
