"""Learning grooves from the playing of drummers, guitarists and pianists."""
