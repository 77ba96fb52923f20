"""Print Basic Pitch's notes and CPU seconds for each clip, as JSON, in its own environment."""

import contextlib
import json
import sys
import time

from basic_pitch import FilenameSuffix, build_icassp_2022_model_path
from basic_pitch.inference import Model, predict


def main():
    model, clips, results = (
        Model(build_icassp_2022_model_path(FilenameSuffix.onnx)),
        sys.argv[1:],
        [],
    )
    with contextlib.redirect_stdout(sys.stderr):
        predict(clips[0], model)  # the first call compiles its resampler
        for clip in clips:
            started_s = time.process_time()
            notes = [[float(value) for value in note[:3]] for note in predict(clip, model)[2]]
            results.append({"notes": notes, "cpu_s": time.process_time() - started_s})
    print(json.dumps(results))


if __name__ == "__main__":
    main()
