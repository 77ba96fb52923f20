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
    void activate() override;

private:
    const char* getLabel() const override { return "Chordwire"; }
    const char* getDescription() const override { return "Audio to MIDI notes and chords"; }
    const char* getMaker() const override { return "Chordwire"; }
    const char* getLicense() const override { return "MIT"; }
    uint32_t getVersion() const override { return d_version(0, 1, 0); }
    int64_t getUniqueId() const override { return d_cconst('C', 'h', 'W', 'r'); }

    void initAudioPort(bool input, uint32_t index, DISTRHO::AudioPort& port) override;
    void initParameter(uint32_t index, DISTRHO::Parameter& parameter) override;
    float getParameterValue(uint32_t index) const override { return values_[index]; }
    void setParameterValue(uint32_t index, float value) override;

    void initState(uint32_t index, DISTRHO::State& state) override;
    DISTRHO::String getState(const char*) const override { return DISTRHO::String(bridge_.supervisor.own().c_str()); }
    void setState(const char*, const char* text) override { bridge_.supervisor.restoreOwn(text); }

    void sampleRateChanged(double) override { measureDelay(); }
    void bufferSizeChanged(uint32_t) override { measureDelay(); }
    void run(const float** inputs, float** outputs, uint32_t frames) override;

    void measureDelay();
    int32_t whole(ParameterIndex index) const { return std::lround(values_[index]); }
    Request request() const;

    const bool isLv2_;
    std::array<std::atomic<float>, parameterCount> values_{};
    Bridge bridge_;
};

}  // namespace chordwire
