"""Plans: one change across repositories, advanced only by evidence."""
