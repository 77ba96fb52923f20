format: 2
kind: instrument
tables: [atoms, atom_pitches, live_dense0, live_dense1, live_gates, live_head, live_output, live_dense0_bias,
  live_dense1_bias, live_gates_bias, live_head_bias, live_output_bias, live_recurrent, hindsight_gates,
  hindsight_head, hindsight_output, hindsight_gates_bias, hindsight_head_bias, hindsight_output_bias,
  hindsight_recurrent, talk_dense0, talk_gates, talk_head, talk_output, talk_dense0_bias, talk_gates_bias,
  talk_head_bias, talk_output_bias, talk_recurrent]
description: Singing, humming and whistling
sources:
- These tables are offered under CC BY-SA 4.0, since they were learned in part from share-alike recordings.
  The recipe is chordwire_training.recipes.instruments, and docs/methods/hearing.md has each licence.
- 'Share-alike: PJS (Koguchi and Takamichi; phonemes by UtaUtaUtau), TRow, OpenAIR'
- 'Singing: SingReal (Schwabe, Murgul and Heizmann), Turkish makam a cappella sections (MTG), vocadito
  (Bittner et al.), sms-tools (Xavier Serra)'
- 'Playing, model-labelled: Kimiko Ishizaka, Shelley Katz, Markus Staab, Musopen, eliogu, TONE3000, Klangio,
  Cycfi (Joel de Guzman), Bart Massey, Sectoid, John Garner, MinJi Kim, Emil Telmanyi, Mihai Sorohan'
- 'Single notes and noises: tonejs-instruments (Nick Brosowsky), Salamander Grand Piano (Alexander Holm),
  Headroom (Bengt Nilsson), Splendid Grand, FreePats, Karoryfer and bigcat, Discord SFZ GM bank, Hadzi,
  MTG, Greg Sullivan, OLPC Berklee sound library'
- 'Sound fonts, of which only the rendered sound is used: FluidR3 (Frank Wen), MuseScore General (S. Christian
  Collins), TimGM6mb (Tim Brechbill)'
- 'Scores and performances: OpenScore Lieder, POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick), GuitarSet
  (Xi et al.), Vienna 4x22 (Goebl)'
- 'Rooms and speech: IR-Library (itsmusician), Reverb.js, LibriSpeech, speechocean762, FLEURS, AMI'
model:
  hop_ms: 10
  features: [spectra, saliences, levels, periodicity, history, envelope, context]
  live:
    dense: [160, 96]
    recurrent: 96
    head: 48
  hindsight:
    dense: []
    recurrent: 64
    head: 48
  talk:
    dense: [96]
    recurrent: 64
    head: 16
family: voice
low_pitch: 35
high_pitch: 108
one_note: true
onset_window_ms: 130
deadline_ms: 100
start_probability: 0.77
hold_ms: 30
sure_probability: 0.999
patience_ms: 29
late_start_probability: 0.995
quietest_db: -22
shortest_repeat_ms: 120
prior_weight: 0.2
softest_playing_db: -70
wait_log_odds: -0.55
start_lag_ms: 3
end_lag_ms: 14
end_probability: 0.5
file_probability: 0.42
talk_probability: 0.93
narrow_gate: true
gate_semitones: 3
bridge_dropouts: true
