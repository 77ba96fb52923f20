format: 1
kind: instrument
tables: [atoms, atom_pitches, evidence_taps, evidence_key_bias, evidence_gates, evidence_gate_bias, evidence_recurrent,
  evidence_head, evidence_head_bias, evidence_output, evidence_output_bias]
description: voice, trained on 41 s of labelled playing
sources:
- Takes synthesised by the recipe, chordwire_training.recipes.instruments
- 'Sound fonts: FluidR3 (Frank Wen, MIT), MuseScore General (S. Christian Collins, MIT), TimGM6mb (Tim
  Brechbill, GPL-2; only its rendered sound is used)'
- 'Single notes: tonejs-instruments (Nick Brosowsky, CC BY 3.0), OLPC Berklee sound library (CC BY 3.0)'
family: voice
low_pitch: 38
high_pitch: 85
one_note: true
onset_window_ms: 130.0
start_probability: 0.62
deadline_ms: 115.0
latest_ms: 140.0
sure_probability: 0.91
patience_ms: 40.0
late_start_probability: 0.97
quietest_db: -22.0
end_probability: 0.5
end_lag_ms: 30.0
hold_ms: 30.0
bridge_dropouts: true
shortest_repeat_ms: 120.0
treble_velocity_db: 0.0
pitch_model: pitch
prior_weight: 0.1
