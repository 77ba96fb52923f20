"""Learning and scoring the pitch model: which notes music tends to sound next."""
