"""Non-negative matrix factorisation: from a spectrum to a salience for each pitch."""
