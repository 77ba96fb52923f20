"""Learning styles from lead sheets, and scoring them."""
