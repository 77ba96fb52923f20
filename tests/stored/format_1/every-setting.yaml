base: piano
description: Every setting that format 1 had
sources: [Typed in]
family: piano
low_pitch: A0
high_pitch: C8
one_note: false
onset_window_ms: 90
start_probability: 0.75
deadline_ms: 50
latest_ms: 68
sure_probability: 0.85
patience_ms: 35
late_start_probability: 0.99
quietest_db: -40
end_probability: 0.6
end_lag_ms: 40
hold_ms: 10
bridge_dropouts: false
shortest_repeat_ms: 65
treble_velocity_db: 2.5
pitch_model: pitch
prior_weight: 0.1
