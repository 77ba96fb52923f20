"""Following a song that the singer has given."""
