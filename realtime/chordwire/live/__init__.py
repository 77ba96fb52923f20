"""A live run: one worker thread that carries a `Session` between the devices."""
