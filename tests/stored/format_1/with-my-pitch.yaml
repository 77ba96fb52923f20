base: my-piano.yaml
pitch_model: my-pitch.yaml
prior_weight: 1
