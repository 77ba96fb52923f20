format: 2
kind: instrument
tables: [atoms, atom_pitches, live_dense0, live_dense1, live_gates, live_head, live_output, live_dense0_bias,
  live_dense1_bias, live_gates_bias, live_head_bias, live_output_bias, live_recurrent, hindsight_gates,
  hindsight_head, hindsight_output, hindsight_gates_bias, hindsight_head_bias, hindsight_output_bias,
  hindsight_recurrent, talk_dense0, talk_gates, talk_head, talk_output, talk_dense0_bias, talk_gates_bias,
  talk_head_bias, talk_output_bias, talk_recurrent]
description: Electric or plucked upright bass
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
  features: [spectra, saliences, levels, periodicity, history, envelope, context, repeats]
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
family: bass
low_pitch: 23
high_pitch: 67
one_note: true
onset_window_ms: 100
deadline_ms: 85
start_probability: 0.97
late_start_probability: 0.998
sure_probability: 0.999
patience_ms: 28
quietest_db: -26
softest_playing_db: -70
wait_log_odds: 1.3
narrow_gate: true
talk_probability: 0.88
