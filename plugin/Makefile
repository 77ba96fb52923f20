# Builds the LV2, CLAP and VST3 bundles into build/plugin/.

DPF_PATH ?= /usr/share/dpf
ifeq ($(wildcard $(DPF_PATH)/Makefile.plugins.mk),)
$(error DPF is not in $(DPF_PATH): install Debian's dpf-source, or give DPF_PATH=/path/to/DPF)
endif

NAME = Chordwire
FILES_DSP = bridge.cpp plugin.cpp supervisor.cpp system.cpp
UI_TYPE = none
DPF_TARGET_DIR ?= ../build/plugin
DPF_BUILD_DIR ?= ../build/plugin-objects

# Under DPF's -ffast-math, loading the plugin would change the host's floating-point mode.
override CXXFLAGS += -std=gnu++17 -O2 -fno-fast-math -pthread

include $(DPF_PATH)/Makefile.plugins.mk

turtle = $(TARGET_DIR)/$(NAME).lv2/$(NAME).ttl
turtle_writer = $(BUILD_DIR)/lv2_ttl_generator$(APP_EXT)

# The plugin has no window, so there is no UI entry point to export.
SYMBOLS_LV2 := $(SYMBOLS_LV2DSP)

all: $(turtle) clap vst3

# DPF does not pass on that a host is bouncing. These rules add that for each format.
$(BUILD_DIR)/DistrhoPluginMain_CLAP.cpp.o: entry_clap.cpp
$(BUILD_DIR)/DistrhoPluginMain_VST3.cpp.o: entry_vst3.cpp
$(BUILD_DIR)/DistrhoPluginMain_CLAP.cpp.o $(BUILD_DIR)/DistrhoPluginMain_VST3.cpp.o:
	@mkdir -p $(@D)
	$(CXX) $(filter entry_%,$^) $(BUILD_CXX_FLAGS) -fno-access-control -c -o $@

$(turtle): $(lv2) $(turtle_writer)
	cd $(@D) && "$(abspath $(turtle_writer))" ./$(notdir $(lv2))
	sed 's/lv2:symbol "freewheel" ;/& lv2:designation lv2:freeWheeling ;/' $@ > $@.new
	mv $@.new $@

$(turtle_writer): $(DPF_PATH)/utils/lv2-ttl-generator/lv2_ttl_generator.c
	@mkdir -p $(@D)
	$(CC) $< $(LINK_FLAGS) -o $@
