import sys


def after(code, command):
    """Return `command`, with `code` run first in its process.

    Popen's `preexec_fn` forks instead, which can deadlock once JAX has started its threads.
    """
    script = f"{code}; import os, sys; os.execvp(sys.argv[1], sys.argv[1:])"
    return [sys.executable, "-c", script, *command]
