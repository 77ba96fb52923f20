"""From a chord to notes: voice leading, bass and rhythm patterns."""
