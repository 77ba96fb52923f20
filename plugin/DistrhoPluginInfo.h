// What DPF tells hosts about the plugin. Saved projects find it by the URI and the ID.
#pragma once

#define DISTRHO_PLUGIN_BRAND "Chordwire"
#define DISTRHO_PLUGIN_NAME "Chordwire"
#define DISTRHO_PLUGIN_URI "urn:chordwire:bridge"
#define DISTRHO_PLUGIN_CLAP_ID "chordwire.bridge"

#define DISTRHO_PLUGIN_LV2_CATEGORY "lv2:AnalyserPlugin"
#define DISTRHO_PLUGIN_VST3_CATEGORIES "Fx|Analyzer"
#define DISTRHO_PLUGIN_CLAP_FEATURES "audio-effect", "note-detector", "analyzer", "stereo", "mono"

#define DISTRHO_PLUGIN_NUM_INPUTS 2
#define DISTRHO_PLUGIN_NUM_OUTPUTS 2
#define DISTRHO_PLUGIN_HAS_UI 0
#define DISTRHO_PLUGIN_IS_RT_SAFE 1
#define DISTRHO_PLUGIN_WANT_LATENCY 1
#define DISTRHO_PLUGIN_WANT_MIDI_OUTPUT 1
#define DISTRHO_PLUGIN_WANT_STATE 1
#define DISTRHO_PLUGIN_WANT_FULL_STATE 1
#define DISTRHO_PLUGIN_WANT_TIMEPOS 1
