"""Where we are in the bar: from a given tempo, a host, taps or the melody itself."""
